#!/bin/bash
chmod +x /tests/breakme-verifier
exec /tests/breakme-verifier
