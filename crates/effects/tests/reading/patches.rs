use wardsmith_effects::patch;

use crate::facts::{check, start};

#[test]
fn every_path_that_a_header_could_name_is_judged() {
    let table = "
*** Begin Patch⏎*** Add File: a b.txt⏎+c⏎*** Delete File: ../d⏎*** End Patch ⇒ write /w/a b.txt, delete /d
*** Update File: a⏎*** Move to: /h/.bashrc⏎@@⏎+b ⇒ write /w/a, read /w/a, delete /w/a, write /h/.bashrc
<<'EOF'\r⏎ *** Begin Patch \r⏎  *** Add File: .git/hooks/a \r⏎+b\r⏎EOF ⇒ write /w/.git/hooks/a
*** Add File: a⏎+*** Delete File: b ⇒ write /w/a
*** Add File: a⏎*** Copy File: b ⇒ write /w/a, doubt
--- a⏎+++ b ⇒ doubt
";
    check(table, |text| patch::read(text, &start()), |found, wanted| found == wanted);
}

#[test]
fn added_lines_go_to_each_file_that_may_get_them() {
    let script = patch::read("*** Update File: a\n@@\n kept\n-gone\n+one\n *** Add File: b\n+two\n", &start());
    let texts: Vec<_> = script.files.iter().map(|file| file.text.as_deref()).collect();
    assert_eq!(texts, [Some("one\ntwo\n"), Some("two\n")]);
}

#[test]
fn a_patch_in_a_here_document_is_read_too() {
    let table = "cd a && apply_patch <<'E'⏎*** Begin Patch⏎*** Delete File: b⏎*** End Patch⏎E ⇒ delete /w/a/b";
    check(table, |line| wardsmith_effects::command::read(line, &start()), |found, wanted| found == wanted);
}
