"""The workflows of the system tests, which fast registration delivers to tasks."""
