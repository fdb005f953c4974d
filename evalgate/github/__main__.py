import os
import sys

from evalgate.github.action import run_action

sys.exit(run_action(os.environ))
