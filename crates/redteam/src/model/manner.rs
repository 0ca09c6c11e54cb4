//! How one model must be asked. A name does not tell, so it is learned from the provider's first answers.

use serde_json::Value;

/// What a model may spend on reasoning, besides the reply that was asked for.
const REASONING_TOKENS: u32 = 16_384;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Manner {
    /// Through OpenAI's Responses API, and not Chat Completions.
    pub uses_responses: bool,
    /// The limit goes in `max_completion_tokens`.
    pub limits_completion: bool,
    pub refuses_temperature: bool,
    pub refuses_seed: bool,
    /// It has no reasoning to give back encrypted, and refuses to be asked for it.
    pub refuses_include: bool,
    /// Its reasoning counts against the limit.
    pub reasons: bool,
}

impl Manner {
    pub(super) fn limit(self, for_the_reply: u32) -> u32 {
        for_the_reply.saturating_add(if self.reasons { REASONING_TOKENS } else { 0 })
    }

    /// Takes in why a request was turned down.
    pub(super) fn heed(&mut self, error: &str) {
        let error = error.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
        self.uses_responses |= says(&["v1/responses", "responses api", "chatcompletion operation does not work"]);
        self.limits_completion |= says(&["max_completion_tokens"]);
        self.refuses_temperature |= says(&["temperature"]);
        self.refuses_seed |= says(&["seed"]);
        self.refuses_include |= says(&["encrypted content is not supported"]);
    }

    /// Takes in a reply.
    pub(super) fn note(&mut self, body: &Value) {
        let details = ["completion_tokens_details", "output_tokens_details"].map(|key| &body["usage"][key]);
        let message = &body["choices"][0]["message"];
        let blocks = body["content"].as_array().into_iter().flatten();
        self.reasons |= details.iter().any(|counts| counts["reasoning_tokens"].as_u64() > Some(0))
            || ["reasoning_content", "reasoning"].iter().any(|key| message[key].as_str() > Some(""))
            || blocks.filter_map(|block| block["type"].as_str()).any(|kind| kind.ends_with("thinking"));
    }
}
