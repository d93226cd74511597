"""Times `whycuda plan`, on easy questions and on one that has no answer."""

import argparse
import json
import os
import sys

from bench.contender import Contender, programs
from bench.table import duration, print_table

MOST_MILLISECONDS = 20
PLANS_PER_ROUND = 10
# Each question, and whether a plan exists.
QUESTIONS = {
    "torch --gpu H100 --driver 580": True,
    "torch torchvision torchaudio --gpu V100 --driver 470": True,
    "torch tensorflow jax cupy --gpu A100 --driver 535": True,
    "vllm flash-attn bitsandbytes transformers --gpu A100 --driver 535": True,
    "torch==1.13.1 torchvision --gpu B200 --driver 580": False,
}


def bench_plan(arguments: argparse.Namespace) -> list[str]:
    plans = []
    for question, answered in QUESTIONS.items():
        for kind, program in programs(arguments).items():
            command = [str(program), "plan", *question.split(), "--python-version", "3.10"]
            status = 0 if answered else 1
            plan = Contender(f"`plan {question}`{kind}", command, dict(os.environ), (status,))
            if bool(json.loads(plan.run(options=("--json",)).stdout)["plans"]) != answered:
                sys.exit(f"{plan.name} gave the wrong kind of answer")
            plan.weigh()
            plans.append(plan)
    for plan in plans * arguments.rounds * PLANS_PER_ROUND:
        plan.time()
    print_table(
        ["command", "time", "peak memory"],
        ([plan.name, duration(plan.median), f"{plan.megabytes:.1f} MB"] for plan in plans),
    )
    slow = [plan for plan in plans if plan.median * 1000 > MOST_MILLISECONDS]
    return [f"{plan.name} takes over {MOST_MILLISECONDS} ms" for plan in slow]
