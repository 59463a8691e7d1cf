"""Findings for CI systems: SARIF, JUnit XML and the annotations of GitHub Actions."""
