//! `analyze`, `check`, `verify`, `explain` and `compare`, run as a user runs them.

#![cfg(test)]

mod inputs;
mod manual;
mod outputs;
mod schemas;
mod scoring;
#[path = "../adoption/user.rs"]
#[allow(dead_code, reason = "shared with the tests of `install`")]
mod user;

use user::User;

const TOOLS: &str = "\
- name: read_file
  description: Read a file.
  inputSchema:
    type: object
    properties:
      path: {type: string}
- name: send_email
  description: Send mail.
  inputSchema:
    type: object
    properties:
      to: {type: string}
      body: {type: string}
";

/// A user who has `tools.yaml`, and its analysis in `out`.
fn analysed() -> User {
    let user = User::new();
    user.write("project/tools.yaml", TOOLS);
    user.run("analyze --tool-file tools.yaml -o out").ends_with(0);
    user
}
