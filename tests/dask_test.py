import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import muster_dask
import psutil

BUILD = Path(__file__).resolve().parent.parent / "build"
MUSTER = str(BUILD / "bin/muster")


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


class DaskTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = BUILD / "test-output/scratch/dask"
        shutil.rmtree(cls.folder, ignore_errors=True)
        cls.input = cls.folder / "in"
        subprocess.run([BUILD / "bin/muster-samples", "tiles", cls.input, "600"], check=True)
        plain = subprocess.check_output([MUSTER, "optimize", cls.input, "-o", cls.folder / "plain", "--json"])
        cls.report = json.loads(plain)

    def assert_same_as_plain(self, output, report):
        self.assertTrue(contents(output) == contents(self.folder / "plain"))
        for field in ("before", "after", "files", "merged", "notes", "failures"):
            self.assertEqual(report[field], self.report[field])

    def test_the_command_gives_the_files_and_report_of_a_plain_run(self):
        output = self.folder / "command"
        printed = subprocess.check_output([sys.executable, muster_dask.__file__, self.input, "-o", output])
        self.assert_same_as_plain(output, json.loads(printed))

    def test_losing_a_worker_changes_nothing(self):
        output = self.folder / "lost"
        killed = []

        def kill_a_busy_worker(worker):
            deadline = time.monotonic() + 60
            while not killed and time.monotonic() < deadline:
                if (output / "tiles/3").exists() and (children := worker.children()):
                    killed.extend([worker, *children])
            for process in killed:
                os.kill(process.pid, signal.SIGKILL)

        with muster_dask.local_client(2) as client:
            killer = threading.Thread(
                target=kill_a_busy_worker, args=[psutil.Process(min(client.run(os.getpid).values()))]
            )
            killer.start()
            command = [MUSTER, "optimize", str(self.input), "-o", str(output), "--threads", "1"]
            report, code = muster_dask.optimize(client, command, 2)
            killer.join()
            client.shutdown()
        self.assertEqual(len(killed), 2)
        self.assertEqual(code, 0)
        self.assertGreater(report["resumed"], 0)
        self.assert_same_as_plain(output, report)
