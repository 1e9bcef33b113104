"""The workloads that only Turboprop runs: size, separate services, and cost per step."""
