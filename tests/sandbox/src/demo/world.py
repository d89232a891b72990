#!/usr/bin/env python3
"""Sends its arguments to the demo that is running, and prints the answer."""

import json
import socket
import sys
from pathlib import Path

with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(str(Path(__file__).with_name("socket")))
    connection.sendall(json.dumps(sys.argv[1:]).encode())
    connection.shutdown(socket.SHUT_WR)
    code, text = json.load(connection.makefile())
print(text, file=sys.stderr if code else sys.stdout)
sys.exit(code)
