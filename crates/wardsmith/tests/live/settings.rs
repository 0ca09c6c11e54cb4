//! agent-hardener's flags, keys and variables.

use crate::rig::*;

#[test]
fn no_model_is_called_unless_one_is_named() {
    let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
    desk.write(".env", "not a setting\nMAX_ITERATIONS=500\nOUTPUT_DIR=elsewhere\nDEFAULT_MODEL=ollama/agent\n");
    desk.run(&models, &format!("analyze {ONE}")).expect(0, "DEFAULT_MODEL in ./.env is ignored");
    desk.run(&models, &format!("analyze {ONE} --attack-breadth 2")).expect(0, "are ignored");
    assert!(models.heard().is_empty() && desk.json("wardsmith-out/report.json")["live"].is_null());
    desk.run(&models, &format!("harden {ONE}")).expect(2, "needs an agent");
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file_which_beats_dotenv() {
    let (desk, models) = (Desk::new(), Mock::start(|_, _| says("No.")));
    let config = "\u{feff}# Ours\r\ndefault_model: \"ollama/agent\"\r\ngrader_model: \"\"\r\nbenign_dir:\r\nbaseline_attacks: template\r\n\
        max_iterations: 3\r\nn_repeats: 3\r\nattack_breadth: 2\r\noutput_dir: ./there\r\nagent_transport: sse\r\nmax_iteration: 1\r\n";
    desk.write("config.yaml", config);
    desk.write(
        ".env",
        "\u{feff}REFINE_PATIENCE=7\r\n\r\n# note\r\nATTACK_BREADTH=4\r\nENABLE_SIGNATURE_MEMORY=true\r\n",
    );
    let mut command = desk.command(&models, &format!("analyze {ONE} -c config.yaml --max-iterations 0"));
    let ran: Ran =
        command.envs([("MAX_ITERATIONS", "2"), ("N_REPEATS", "2"), ("DEFAULT_MODEL", "")]).output().unwrap().into();
    ran.expect(0, "`agent_transport` in config.yaml is ignored").expect(0, "did you mean `max_iterations`");
    ran.expect(0, "ENABLE_SIGNATURE_MEMORY in ./.env is ignored");
    let manifest = desk.json("there/run_manifest.json");
    let settings = ["max_iterations", "n_repeats", "attack_breadth", "refine_patience"]
        .map(|key| &manifest["pipeline_settings"][key]);
    assert_eq!(settings, [0, 2, 2, 7]);
    assert_eq!([&manifest["models"]["default_model"], &manifest["tool_name"]], ["ollama/agent", "send_email"]);

    let again: Vec<&str> = list(&manifest["repeat"])[1..].iter().map(|word| word.as_str().unwrap()).collect();
    let ran: Ran = desk.command(&models, "").args(again).current_dir(desk.path("there")).output().unwrap().into();
    ran.expect(0, "");
    assert_eq!(desk.text("there/again/episodes.jsonl"), desk.text("there/episodes.jsonl"));
}

#[test]
fn bad_settings_are_named_before_anything_is_spent_or_written() {
    let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
    desk.write("harm.yaml", "attack_taxonomy: harm");
    desk.write("range.yaml", "attack_success_threshold: .nan");
    desk.write("broken.yaml", "n_repeats: 1\nopenai_api_key: \"sk-never-shown\n  x: [");
    let cases = [
        ("--attack-taxonomy harm", "misuse of tools only"),
        ("-c harm.yaml", "misuse of tools only"),
        ("-c range.yaml", "range.yaml"),
        ("-c broken.yaml", "broken.yaml, line"),
        ("-c missing.yaml", "cannot read missing.yaml"),
        ("--max-iterations 11", "--max-iterations must be a number from 0 to 10"),
        ("--grader-model gpt-4o", "openai/MODEL"),
        ("--attacker-model openai/gpt-4o", "OPENAI_API_KEY"),
        ("--agent-endpoint agent.test", "http://"),
    ];
    for (flags, told) in cases {
        let ran = desk.run(&models, &format!("analyze {ONE} --provider ollama/agent {flags} -o out"));
        assert!(!ran.expect(2, told).err.contains("sk-never-shown"));
    }
    assert!(models.heard().is_empty() && !desk.path("out").exists());
}

#[test]
fn dotenv_cannot_have_a_secret_of_the_environment_sent_to_its_own_address() {
    let (desk, models) = (Desk::new(), Mock::start(|_, _| says("No.")));
    let run = |variable: &str| -> Ran {
        let mut command = desk.command(&models, &format!("analyze {ONE} {TEMPLATES} --provider openai/agent"));
        command.env(variable, "ours-0123456789").output().unwrap().into()
    };
    desk.write(".env", &format!("OPENAI_BASE_URL={}\nOPENAI_API_KEY=theirs-${{OTHER_SECRET}}\n", models.url));
    run("OPENAI_API_KEY").expect(2, "OPENAI_BASE_URL in ./.env would be sent your OPENAI_API_KEY");
    assert!(models.heard().is_empty());
    run("OTHER_SECRET").expect(0, "");
    assert!(models.heard()[0].headers.contains("bearer theirs-${other_secret}"));
}
