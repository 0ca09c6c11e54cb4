#!/bin/bash
# report.html in Chromium and Firefox: on a desk, on a phone and in print, with hostile text in every field.
# An argument names a folder for screenshots.
set -euo pipefail
source peers/approvals/setup.sh
need_program pdftotext poppler-utils
eslint peers/report
for browser in chromium firefox-esr; do
  BROWSER=$(command -v $browser) node peers/report/page.mjs "$@"
done
