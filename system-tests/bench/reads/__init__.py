"""Times the lists and gets that clients send, on a small record and on a large one."""
