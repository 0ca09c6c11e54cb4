//! Lists and answers held calls, for the [`Approver`] that an outer layer has put among a request's extensions.

use std::sync::Arc;

use axum::extract::{Extension, Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use wardsmith_checkpoint::{Answer, Answered, Approval, Approver, Checkpoint, Fault, Reply, visible};

/// How many of the oldest that wait, and of the latest that were answered, are listed.
const LISTED: usize = 100;

type Shared = State<Arc<Checkpoint>>;
type Person = Extension<Approver>;

/// A status, and a sentence for the person.
pub(super) struct Said(pub StatusCode, pub String);

impl IntoResponse for Said {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"message": self.1}))).into_response()
    }
}

impl From<Fault> for Said {
    fn from(fault: Fault) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, format!("Wardsmith cannot go on while {fault}."))
    }
}

pub(super) fn routes(base: &str, checkpoint: Arc<Checkpoint>) -> Router {
    Router::new()
        .route(&format!("{base}api/requests"), get(list))
        .route(&format!("{base}api/requests/{{ticket}}"), get(show))
        .route(&format!("{base}api/requests/{{ticket}}/{{answer}}"), post(answer))
        .route(&format!("{base}api/lasting/{{id}}"), delete(withdraw))
        .with_state(checkpoint)
}

async fn list(State(checkpoint): Shared, Extension(person): Person) -> Result<Json<Value>, Said> {
    let is_theirs = |request: &Approval| person.may_see(&request.grounds.approvers, &request.caller);
    let waiting: Vec<Value> = checkpoint.approvals()?.into_iter().filter(is_theirs).map(|it| heading(&it)).collect();
    let answered = checkpoint.answered()?.into_iter().rev().filter(is_theirs).take(LISTED).map(|request| {
        let mut row = heading(&request);
        row["outcome"] = request.answered.as_ref().map(sentence).into();
        row
    });
    let lasting = checkpoint.lasting()?.into_iter().filter(|given| given.concerns(&person));
    Ok(Json(json!({
        "you": person.identity.as_ref().map(|_| visible(&person.by)),
        "waiting": waiting[..waiting.len().min(LISTED)],
        "unlisted": waiting.len().saturating_sub(LISTED),
        "answered": answered.collect::<Vec<_>>(),
        "lasting": lasting.map(|given| json!({"id": given.id, "text": given.to_string()})).collect::<Vec<_>>(),
    })))
}

async fn show(
    State(checkpoint): Shared,
    Extension(person): Person,
    Path(ticket): Path<String>,
) -> Result<Json<Value>, Said> {
    let found = checkpoint.waiting(&ticket)?.filter(|it| person.may_see(&it.grounds.approvers, &it.caller));
    let (request, text) = (found.ok_or_else(gone)?, |text: &str| visible(text));
    let mut shown = heading(&request);
    shown["objection"] = request.objection_to(&person).as_deref().map(text).into();
    shown["facts"] = request.facts().iter().map(|(label, text)| json!({"label": label, "text": text})).collect();
    let argument = |(name, text, is_text)| json!({"name": name, "text": text, "is_text": is_text});
    shown["arguments"] = request.arguments().into_iter().map(argument).collect();
    shown["offers"] = request.offers().map(|(width, text)| json!({"width": width, "text": text})).collect();
    Ok(Json(shown))
}

async fn answer(
    State(checkpoint): Shared,
    Extension(person): Person,
    Path((ticket, answer)): Path<(String, String)>,
) -> Result<Said, Said> {
    let answer = Answer::try_from(answer).map_err(|why| Said(StatusCode::BAD_REQUEST, why))?;
    Ok(match checkpoint.answer_as(&ticket, answer, &person)? {
        Reply::Recorded(answered) => Said(StatusCode::OK, sentence(&answered)),
        Reply::TooLate(first) => {
            Said(StatusCode::CONFLICT, visible(&format!("Your answer came too late. It was already {first}.")))
        }
        Reply::Changed => {
            Said(StatusCode::CONFLICT, "Your answer does not count: the call has since been held anew.".into())
        }
        Reply::Forbidden(why) => Said(StatusCode::FORBIDDEN, visible(&format!("You cannot approve it: {why}."))),
        Reply::Gone => gone(),
    })
}

async fn withdraw(State(checkpoint): Shared, Extension(person): Person, Path(id): Path<String>) -> Result<Said, Said> {
    let found = checkpoint.lasting()?.into_iter().find(|given| given.id == id && given.concerns(&person));
    Ok(match found.map_or(Ok(false), |given| checkpoint.withdraw(&given, &person.by))? {
        true => Said(StatusCode::OK, "Withdrawn.".into()),
        false => Said(StatusCode::GONE, "There is no such approval any more.".into()),
    })
}

fn heading(request: &Approval) -> Value {
    json!({
        "id": request.id,
        "ticket": request.ticket(),
        "tool": visible(&request.call.tool),
        "server": request.server_shown().map(visible),
        "caller": visible(&request.caller),
        "rule": request.rule,
        "expires": request.expires,
    })
}

fn sentence(answered: &Answered) -> String {
    visible(&format!("It was {answered}."))
}

fn gone() -> Said {
    Said(StatusCode::GONE, "No such call is waiting. It may have expired.".into())
}
