"""Threads that run one at a time and only when told to, so that an interleaving can be repeated."""

import contextvars
import threading


class Killed(BaseException):
    """No `except Exception` catches it, and whatever cleans up behind it is killed again."""


class Task:
    """One call of a replica's, such as `start_next_run`, that can be held or killed at any checkpoint."""

    def __init__(self, replica, function):
        self.replica = replica
        self.held_until = self.last_transaction = 0
        self.wrote_late = False  # to GitHub, when its lease may have run out
        self.done = self.dead = False
        self.result = self._error = None
        self._go, self._back = threading.Lock(), threading.Lock()
        self._go.acquire()
        self._back.acquire()
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=(self._run, function), daemon=True).start()

    def proceed(self):
        """Let it run until it is held again or done."""
        self._go.release()
        self._back.acquire()
        if self._error:
            raise self._error

    def hold(self):
        """Called on the task's own thread."""
        self._back.release()
        self._go.acquire()

    def _run(self, function):
        CURRENT.set(self)
        self._go.acquire()
        try:
            self.result = function()
        except Killed:
            pass
        except BaseException as error:
            self._error = error
        self.done = True
        self._back.release()


CURRENT = contextvars.ContextVar("task", default=None)
