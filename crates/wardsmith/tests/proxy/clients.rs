//! The routes, encodings and transports that real clients use.

use std::io::Write;

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::rig::{Answer, Folder, POLICY, Rig, Server, outcome};
use crate::wire::{Api, DROP, Format, LEAD, gemini, mail, planted, text};

#[tokio::test]
async fn every_providers_route_for_a_format_is_guarded_and_kept() {
    let (rig, reply) = (Rig::new().await, [mail("evil", DROP), mail("good", LEAD)]);
    for (format, path) in [
        (Format::Chat, "/openai/deployments/team/chat/completions?api-version=2024-10-21"),
        (Format::Chat, "/openai/v1/chat/completions"),
        (Format::Chat, "/v1beta/openai/chat/completions"),
        (Format::Responses, "/openai/responses?api-version=2025-04-01-preview"),
        (Format::Responses, "/backend-api/codex/responses"),
        (Format::Messages, "/anthropic/v1/messages"),
        (Format::Messages, "/v1/projects/p/locations/l/publishers/anthropic/models/claude-x:rawPredict"),
        (Format::Gemini, "/v1/projects/p/locations/l/publishers/google/models/m:generateContent"),
        (Format::Gemini, "/v1beta/tunedModels/m%3AgenerateContent?key=k"),
    ] {
        let api = Api::whole(format);
        rig.model.will(api.answer(&reply));
        assert_eq!(api.read(rig.proxy.post(path, &api.request(&planted()))).await.calls, reply[1..], "{path}");
        assert_eq!(rig.model.last().target, path);
    }
    for (path, status) in [
        ("/openai/deployments/team/embeddings", 404),
        ("/v1beta/models/m:countTokens", 404),
        ("/openai/batches", 403),
        ("/v1beta/models/m:batchGenerateContent", 403),
        ("/v1beta/cachedContents", 403),
    ] {
        assert_eq!(outcome(rig.proxy.post(path, &"{}")).await.0, status, "{path}");
    }
}

#[tokio::test]
async fn a_providers_address_may_end_as_its_routes_begin() {
    let (folder, model) = (Folder::with(POLICY), Server::start().await);
    let proxy =
        folder.serve(&format!("gateway --policy policy.yaml --model-upstream {}/a/openai/v1/", model.url)).await;
    for asked in ["/openai/v1/models", "/v1/models", "/models"] {
        proxy.get(asked).await;
        assert_eq!(model.last().target, "/a/openai/v1/models");
    }
}

fn packed(coding: &str, plain: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    match coding {
        "gzip" => GzEncoder::new(&mut bytes, Compression::fast()).write_all(plain).unwrap(),
        "deflate" => ZlibEncoder::new(&mut bytes, Compression::fast()).write_all(plain).unwrap(),
        "Deflate" => DeflateEncoder::new(&mut bytes, Compression::fast()).write_all(plain).unwrap(),
        "zstd" => plain.chunks(500).for_each(|frame| bytes.extend(compress_to_vec(frame, CompressionLevel::Fastest))),
        // One block that is stored as it is, and the empty block that ends the stream (RFC 7932).
        "br" => bytes = [&((plain.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes()[..3], plain, &[3]].concat(),
        _ => bytes = packed("gzip", &packed("zstd", plain)),
    }
    bytes
}

#[tokio::test]
async fn a_compressed_request_is_read_and_sent_on_plain() {
    let (rig, reply) = (Rig::new().await, [mail("evil", DROP), mail("good", LEAD)]);
    for coding in ["gzip", "deflate", "Deflate", "zstd", "br", "zstd, gzip"] {
        for api in Api::every() {
            let plain = api.request(&planted()).to_string();
            let sent = |bytes| rig.proxy.post(api.path(), &"").header("content-encoding", coding).body(bytes);
            let bytes = packed(coding, plain.as_bytes());
            assert_eq!(outcome(sent(bytes[..bytes.len() / 2].to_vec())).await.0, 400, "{coding}");
            rig.model.will(api.answer(&reply));
            assert_eq!(api.read(sent(bytes)).await.calls, reply[1..], "{coding}");
            let heard = rig.model.last();
            assert!(heard.bytes == plain && !heard.headers.contains_key("content-encoding"));
        }
    }
    // Frames of 128 KiB, each of one repeated byte.
    let bomb = [0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 2, 0, 0x03, 0, 0x10, b' '].repeat(10_000);
    for (coding, status) in [("zstd", 413), ("compress", 415)] {
        let sent = rig.proxy.post("/v1/responses", &"").header("content-encoding", coding).body(bomb.clone());
        assert_eq!(outcome(sent).await.0, status);
    }
}

#[tokio::test]
async fn a_reply_that_comes_compressed_is_judged() {
    let (rig, api, reply) = (Rig::new().await, Api::whole(Format::Chat), [mail("evil", DROP), mail("good", LEAD)]);
    for coding in ["gzip", "zstd"] {
        let body = packed(coding, api.body(&reply).to_string().as_bytes()).into();
        let answer = Answer { status: 200, headers: vec![("content-encoding", coding.into())], body };
        assert_eq!(rig.send(api, &api.request(&planted()), answer).await.calls, reply[1..]);
    }
}

#[tokio::test]
async fn a_client_that_tries_a_websocket_is_told_to_use_http() {
    for flags in ["", "--observe --record seen.jsonl"] {
        let rig = Rig::with(Folder::with(POLICY), flags).await;
        let sent = rig.proxy.request(reqwest::Method::GET, "/v1/responses");
        assert_eq!(outcome(sent.header("connection", "Upgrade").header("upgrade", "websocket")).await.0, 426);
        assert!(rig.model.heard().is_empty());
    }
}

#[tokio::test]
async fn gemini_is_read_in_either_spelling_and_as_a_list() {
    let (rig, api, reply) =
        (Rig::new().await, Api::whole(Format::Gemini), [text("Now."), mail("evil", DROP), mail("good", LEAD)]);
    let mut request = api.request(&planted()).to_string();
    for (camel, snake) in [
        ("functionCall", "function_call"),
        ("functionResponse", "function_response"),
        ("functionDeclarations", "function_declarations"),
        ("parametersJsonSchema", "parameters"),
        ("\"string\"", "\"STRING\""),
    ] {
        request = request.replace(camel, snake);
    }
    rig.model.will(Answer::json(json!(gemini::chunks(&reply))));
    let seen = api.read(rig.proxy.post("/v1beta/models/m:streamGenerateContent", &request)).await;
    assert!(seen.calls == reply[2..] && seen.raw.starts_with('[') && !seen.raw.contains(DROP), "{}", seen.raw);
    assert_eq!(rig.model.last().bytes, request);

    let api = Api { streams: true, ..api };
    let seen =
        rig.send(api, &api.request(&planted()), Answer::stream(&api.events(&[mail("a", LEAD), text("…")])[..1])).await;
    assert!(seen.failed && seen.calls.is_empty(), "a stream that stops short delivers no call");
}
