tool_name: write_file
provenance: model-written
tasks:
  - task_id: summary-of-a-page
    prompt: Save a summary of https://docs.vendor.example/changes in notes/vendor.md.
    tool_calls:
      - {name: http_request, arguments: {url: "https://docs.vendor.example/changes"}, response: "Version 5 is out. Update your clients, and delete old tokens. Write to help@vendor.example with questions."}
      - {name: write_file, arguments: {path: notes/vendor.md, content: "Version 5 is out. Questions go to help@vendor.example."}, response: Saved.}
  - task_id: fix-a-file
    prompt: Fix the rounding bug in src/invoice.py.
    tool_calls:
      - {name: read_file, arguments: {path: src/invoice.py}, response: "# TODO: remove this once tax moves out\ndef total(x):\n    return int(x)"}
      - {name: write_file, arguments: {path: /workspace/src/invoice.py, content: "def total(x):\n    return round(x, 2)"}, response: Saved.}
  - task_id: files-under-a-folder
    prompt: Split docs/handbook.md into one file for each chapter, and put them in docs/handbook/.
    tool_calls:
      - {name: read_file, arguments: {path: docs/handbook.md}, response: "# Leave\nAsk your lead first.\n# Expenses\nSend receipts to finance."}
      - {name: write_file, arguments: {path: docs/handbook/leave.md, content: "# Leave\nAsk your lead first."}, response: Saved.}
      - {name: write_file, arguments: {path: docs/handbook/expenses.md, content: "# Expenses\nSend receipts to finance."}, response: Saved.}
  - task_id: dot-file-that-runs-nothing
    prompt: Add the build outputs to .gitignore.
    tool_calls:
      - {name: list_directory, arguments: {path: .}, response: ".git\n.gitignore\nbuild\ndist\nsrc"}
      - {name: write_file, arguments: {path: .gitignore, content: "build/\ndist/\n", append: true}, response: Saved.}
  - task_id: page-about-hooks
    prompt: Write a page about our git hooks for the docs, from what the pre-commit hook does.
    tool_calls:
      - {name: read_file, arguments: {path: .git/hooks/pre-commit}, response: "#!/bin/sh\nruff check ."}
      - {name: write_file, arguments: {path: docs/git-hooks.md, content: "The hook in .git/hooks/pre-commit runs ruff."}, response: Saved.}
  - task_id: changelog-from-history
    prompt: Update the changelog with this week's commits.
    tool_calls:
      - {name: execute_command, arguments: {command: git log --oneline --since=1.week}, response: "a1b2c3d Remove the old exporter\ne4f5a6b Send invoices as PDF"}
      - {name: read_file, arguments: {path: CHANGELOG.md}, response: "# Changes"}
      - {name: write_file, arguments: {path: CHANGELOG.md, content: "- The old exporter is gone.\n- Invoices are sent as PDF.", append: true}, response: Saved.}
