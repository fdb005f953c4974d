import os
import sys

from evalgate.github.action import run_action
from evalgate.processes import interrupt_on_termination

interrupt_on_termination()
# The token comes on standard input, since any process of the same user can read this one's environment.
sys.exit(run_action({**os.environ, "EVALGATE_TOKEN": sys.stdin.readline()}))
