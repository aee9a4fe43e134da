#!/bin/sh
# Run it in a copy of the examples: each training adds a version to trimwick.yaml.
set -eu
cd "$(dirname "$0")"

trimwick run
trimwick lab data refusals answers --list practice-fishing --list practice-general --judge rules -o refusals.jsonl
trimwick lab sft untrained refusals.jsonl --name refusal-sft --batch-size 4 --epochs 2 --learning-rate 5e-4
trimwick run
trimwick lab data leak-pairs answer-pairs --list practice-fishing --list practice-near --judge rules -o pairs.jsonl
trimwick lab dpo refusal-sft pairs.jsonl --name two-sided-dpo --batch-size 4 --epochs 2 --learning-rate 3e-4
trimwick run
trimwick frontier -o chart.png
