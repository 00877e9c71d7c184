"""Nengo's pytest plugin, less the one hook that pytest 9.1 no longer accepts."""

import sys

import pytest_nengo

del pytest_nengo.pytest_report_collectionfinish


def pytest_addoption(pluginmanager):
    pluginmanager.register(sys.modules["pytest_nengo"], "nengo-without-report")


def compiled(request):
    import nengo_cerebellum

    return nengo_cerebellum.Simulator


def reference(request):
    import nengo

    return nengo.Simulator
