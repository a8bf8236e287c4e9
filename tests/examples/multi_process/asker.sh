#!/bin/sh
# The client of a multi-process test.
set -eu
cordon tell identify asker
for number in 4 21; do
  cordon tell put question "$number"
  answer=$(cordon tell get answer)
  cordon tell report-result "doubles $number" 0 $((answer != 2 * number)) "it said $answer"
done
kill -KILL "$(cordon tell get victim)"
cordon tell teardown
