#!/usr/bin/env bash
# The audit step of action.yml: run the gate, then annotate the pull request and sum up the job.
set -euo pipefail

most_summary_bytes=1000000 # GitHub drops a job summary of over 1 MiB
folder=$INPUT_OUTPUT_DIR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# xargs splits the words as a shell would, and runs nothing that is in them.
printf '%s\n' "$INPUT_TARGET" "$INPUT_ARGS" | xargs printf '%s\n' >"$work/words" || exit 2
options=(--fail-on "$INPUT_FAIL_ON")
while IFS= read -r word; do
  if [[ $word ]]; then options+=("$word"); fi
done <"$work/words"
if [[ $INPUT_SITE_DIR ]]; then options+=(--site-dir "$INPUT_SITE_DIR"); fi

# The log quotes the site's files, and the runner must not take a line of them for a command.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
status=0
# The run file is a new one, so that the last in $folder may serve as the baseline.
audit-spider run "${options[@]}" -o "$work/run.sqlite" --annotations "$work/annotations" \
  --sarif "$folder/findings.sarif" --junit "$folder/findings.xml" 2>&1 || status=$?
echo "::$token::"
echo "exit-code=$status" >>"$GITHUB_OUTPUT"

case $status in
  0) result="passed" ;;
  1) result="failed" ;;
  2) result="could not start" ;;
  *) result="could not tell" ;;
esac
printf '**The audit %s.**\n\n' "$result" >>"$GITHUB_STEP_SUMMARY"
if [[ ! -f $work/annotations ]]; then
  echo "::error::The audit $result. The log of this step says why."
  exit "$status"
fi
cat "$work/annotations"

mv "$work/run.sqlite" "$folder/run.sqlite"
audit-spider report "$folder/run.sqlite" -o "$folder/report.html"
audit-spider report "$folder/run.sqlite" -o "$folder/report.md"
head -c "$most_summary_bytes" "$folder/report.md" >>"$GITHUB_STEP_SUMMARY"
if (($(wc -c <"$folder/report.md") > most_summary_bytes)); then
  printf '\n\n**This summary is cut.** %s has the rest.\n' "$folder/report.md" >>"$GITHUB_STEP_SUMMARY"
fi

cat >>"$GITHUB_OUTPUT" <<END
run=$folder/run.sqlite
report=$folder/report.html
sarif=$folder/findings.sarif
junit=$folder/findings.xml
END
exit "$status"
