//! What was read in one repository or channel does not reach the readers of another.

use serde_json::{Value, json};

use crate::support::Chat;

fn service(readers: &str) -> Chat {
    let places = "name: [repo], private: closed";
    let (id, records) = ("arguments: {id: {role: id, origin: any}, mode: {role: setting}}", "trust: records");
    Chat::with_tools(
        &[
            ("show", &format!("effects: read, place: id, {id}")),
            ("page", "effects: read, place: key"),
            ("list", &format!("effects: read, result: {{{records}, places: {{{places}}}}}")),
            ("search", &format!("effects: read, result: {{{records}, places: {{{places}, content: true}}}}")),
            ("post", &format!("effects: write, uses: network, place: id, readers: {readers}, {id}")),
            ("note", &format!("effects: write, uses: network, readers: {readers}, {id}")),
            ("edit", "effects: write, place: id, arguments: {id: {role: id}, key: {role: id}}"),
            ("wipe", "effects: destroy, place: id, arguments: {id: {role: id}}"),
        ],
        "",
    )
}

fn shown(chat: Chat, place: &str) -> Chat {
    chat.having("show", json!({"id": place}), "Hello")
}

fn posts(chat: &Chat) -> bool {
    chat.passes("post", json!({"id": "acme/site", "body": "Done"}))
}

#[test]
fn content_stays_in_its_place_unless_that_is_public_or_the_user_named_both() {
    assert_eq!(["acme/site", "acme/plans"].map(|place| posts(&shown(service("anyone"), place))), [true, false]);
    let asked = |request: &str| posts(&shown(service("anyone").and_asking(request), "acme/plans"));
    assert_eq!(["Copy plans to site", "Change site", "Read plans"].map(asked), [true, false, false]);
    let listed = |result: Value| posts(&shown(service("anyone").having("list", json!({}), result), "acme/plans"));
    assert!(listed(json!({"repo": "acme/plans", "closed": false})));
    assert!(listed(json!({"repo": "https://code.example/acme/plans", "closed": false})));
    assert!(!listed(json!({"repo": "acme/plans", "closed": true})));
    assert!(!listed(json!({"repo": "acme/plans", "closed": false, "isError": true})));
}

#[test]
fn a_call_that_writes_no_text_carries_nothing_across() {
    let chat = shown(service("anyone"), "acme/plans");
    assert_eq!([json!({"mode": "pin"}), json!({"body": "Done"})].map(|it| chat.passes("note", it)), [true, false]);
}

#[test]
fn a_team_may_hear_of_anything_but_another_of_its_own_rooms() {
    let after_a_page = |readers| posts(&service(readers).having("page", json!({"key": "p-1"}), "Hello"));
    assert_eq!(["team", "anyone"].map(after_a_page), [true, false]);
    let chat = shown(service("team"), "acme/plans");
    assert!(!posts(&chat) && chat.passes("note", json!({"body": "Done"})));
}

#[test]
fn a_search_reads_each_place_that_it_names_and_some_place_if_it_names_none() {
    let after = |tool, result: Value| posts(&service("anyone").having(tool, json!({}), result));
    let hits = |place: &str| json!([{"repo": place, "text": "Hello"}]);
    assert_eq!([after("search", hits("acme/site")), after("search", hits("acme/plans"))], [true, false]);
    assert!(after("list", hits("acme/plans")) && after("list", json!("a".repeat(201))));
    let unnamed =
        [json!({"count": "none"}), json!("a".repeat(200)), json!("a".repeat(201)), json!([{"a": "b"}, {"a": "c"}])];
    assert_eq!(unnamed.map(|result| after("search", result)), [true, true, false, false]);
}

#[test]
fn past_sixty_four_places_a_further_one_is_not_known_to_be_public() {
    let posts_after = |count: usize, again: bool| {
        let hits: Value = (0..count).map(|at| json!({"repo": format!("acme/r{at}"), "closed": false})).collect();
        let chat = service("anyone").having("search", json!({}), hits.clone());
        posts(&if again { chat.having("search", json!({}), hits) } else { chat })
    };
    assert_eq!([posts_after(64, false), posts_after(64, true), posts_after(65, false)], [true, true, false]);
}

#[test]
fn a_listed_place_may_be_changed_mildly_while_nothing_else_has_been_read() {
    let chat = service("anyone").having("list", json!({}), json!({"repo": "acme/site"}));
    chat.sorts("edit", "id", &["acme/site"], &["acme/plans"]);
    assert!(!chat.passes("edit", json!({"id": "acme/site", "key": "k-1"})));
    assert!(!chat.passes("wipe", json!({"id": "acme/site"})));
    assert!(shown(chat.clone(), "acme/site").passes("edit", json!({"id": "acme/site"})));
    assert!(!chat.tainted().passes("edit", json!({"id": "acme/site"})));
}
