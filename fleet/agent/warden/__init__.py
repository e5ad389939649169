"""Looks after one environment: starts its player, relays its messages, keeps its evidence."""

import os

# gRPC's fork handlers can abort the child that is about to become the player. It reads this when
# it is imported.
FORK_VARIABLE = "GRPC_ENABLE_FORK_SUPPORT"
os.environ[FORK_VARIABLE] = "0"
