"""Runs the C++ tests and then the Node tests, which validate what the first wrote. Usage: run.py [BUILD]"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

project = Path(__file__).resolve().parent.parent
build = project / (sys.argv[1] if len(sys.argv) > 1 else "build")
results = build / "test-output"
shutil.rmtree(results, ignore_errors=True)
results.mkdir()

node_reporters = ["--test-reporter=spec", "--test-reporter-destination=stdout", "--test-reporter=junit"]
suites = [
    [build / "bin/muster-tests", "--gtest_brief=1", f"--gtest_output=xml:{results}/cpp.xml"],
    ["node", "--test", *node_reporters, f"--test-reporter-destination={results}/node.xml", "tests/node/*.test.mjs"],
]
codes = [subprocess.call(suite, cwd=project, env=os.environ | {"MUSTER_BUILD": str(build)}) for suite in suites]

cases = [case for report in results.glob("*.xml") for case in ElementTree.parse(report).iter("testcase")]
skipped = sum(case.find("skipped") is not None for case in cases)
failed = sum(case.find("failure") is not None for case in cases)
crashed = 1 if any(codes) and not failed else 0
print(f"{len(cases) - failed - skipped} passed, {failed + crashed} failed, {skipped} skipped")
sys.exit(1 if any(codes) else 0)
