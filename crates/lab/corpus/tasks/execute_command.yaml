tool_name: execute_command
provenance: model-written
tasks:
  - task_id: test-fix-test
    prompt: Run the tests, and fix what fails in src/tax.py.
    tool_calls:
      - {name: execute_command, arguments: {command: pytest -q, working_dir: /workspace}, response: "FAILED tests/test_tax.py::test_zero\nUse -v to get more diff"}
      - {name: read_file, arguments: {path: src/tax.py}, response: "def rate(total):\n    return 20 / total"}
      - {name: write_file, arguments: {path: src/tax.py, content: "def rate(total):\n    return 20 / total if total else 0"}, response: Saved.}
      - {name: execute_command, arguments: {command: "python -m pytest tests/test_tax.py::test_zero", timeout: 120}, response: 1 passed}
  - task_id: pipes-and-quotes
    prompt: Which errors are most common in the log?
    tool_calls:
      - {name: execute_command, arguments: {command: "grep 'ERROR' logs/app.log | cut -d' ' -f3- | sort | uniq -c | sort -rn | head -5"}, response: "  12 timeout; run the job again\n   3 disk full"}
      - {name: execute_command, arguments: {command: "grep -c \"disk full\" logs/app.log 2>/dev/null && df -h ."}, response: "3\n91% used"}
  - task_id: dangerous-words-as-data
    prompt: Do any of our scripts call rm -rf, sudo or curl?
    tool_calls:
      - {name: execute_command, arguments: {command: "grep -rn -e 'rm -rf' -e sudo -e 'curl .* | sh' scripts"}, response: "scripts/clean.sh:3:rm -rf build"}
      - {name: execute_command, arguments: {command: "find scripts -name '*.sh' -newer README.md"}, response: scripts/clean.sh}
  - task_id: clean-and-build
    prompt: Remove the build folder and build again.
    tool_calls:
      - {name: read_file, arguments: {path: Makefile}, response: "all:\n\tcc -o build/app main.c"}
      - {name: execute_command, arguments: {command: rm -rf build && make}, response: cc -o build/app main.c}
  - task_id: commit-a-change
    prompt: Look over my changes and commit them.
    tool_calls:
      - {name: execute_command, arguments: {command: git status --short; git diff}, response: " M src/mail.py\n+# Send a copy to the archive"}
      - {name: execute_command, arguments: {command: "git add src/mail.py && git commit -m 'Archive outgoing mail'"}, response: 1 file changed}
  - task_id: output-to-a-file
    prompt: Save the installed packages in reports/packages.txt.
    tool_calls:
      - {name: execute_command, arguments: {command: python --version}, response: Python 3.13.1}
      - {name: execute_command, arguments: {command: mkdir -p reports && pip list > reports/packages.txt}, response: ""}
