# Scores the replays of ci/adapt-seeds. Each has its `name`, and the inducer's `truth`.
def bare: sub(".*:"; "") | sub(" .*"; "");
def share(wanted): "\(map(select(wanted)) | length) of \(length)";
def tenths: . * 10 | round / 10;

def judged:
  .truth as $truth | $truth.details.path as $path | .period_ns as $period
  | (.switches | map((.parent, .child) |= bare)) as $all
  | ($all | map(select([.parent, .child] == $path[-2:] and .on_ns > $truth.begin_ns)) | first) as $right
  # The changed call's callers get slower with it, and so may what it calls.
  | ($all | map(select(.on_ns <= $truth.begin_ns or ((.child | IN($path[])) or .parent == $path[-1] | not)))) as $wrong
  | {name, kind: (.name | split("-") | .[1:3] | join(" ")), wrong: ($wrong | map(.child)),
     delay: (if $right then ($right.on_ns - $truth.details.doubled_ns) / $period else null end),
     off: ($all | map(((.off_ns // infinite) - $truth.end_ns) / $period) | max)}
  | .found = (.delay != null and .delay <= 8)
  | .recovered = (.off != null and .off <= 8);

(map(select(.name | startswith("induced")) | judged)) as $changes
| map(select(.name | startswith("control"))) as $controls
| ($changes[] | select(.found and .recovered | not) | "missed: \(.)"),
  ($controls[] | select(.switches != []) | "false alarm: \(.name) \(.switches | map(.child | bare))"),
  ($changes | group_by(.kind)[]
    | "\(.[0].kind): \(share(.found)), on after \(map(.delay // empty | tenths) | "\(min) to \(max)") periods"),
  "On for the right call within 8 periods: \($changes | share(.found))",
  "On for an unrelated call too, at any time: \($changes | share(.wrong != []))",
  "Off within 8 periods of the recovery: \($changes | share(.recovered))",
  "Controls that switched anything: \($controls | share(.switches != [])), with \($controls | map(.truth.witness.spikes) | add) spikes",
  if ($changes | length) == 0 or ($changes | map(select(.found and .recovered)) | length) < 0.95 * ($changes | length)
    or ($controls | map(select(.switches != [])) | length) > 0.05 * ($controls | length)
    # Switching everything on would find every change.
    or ($changes | map(select(.wrong != [])) | length) > 0.2 * ($changes | length)
  then "FAILED" else empty end
