"""A worker's main process does not hoard the timers of tasks that have ended."""

from kombu.asynchronous.timer import Timer

from sudokuq.queue.consumer import TimerCleaner


def test_cancelled_timers_are_removed_and_the_others_keep_their_times():
    timer = Timer()
    entries = [timer.call_after(600 - number / 10, print) for number in range(5_000)]
    live = set(entries[::500])
    expected = [scheduled for scheduled in timer.queue if scheduled.entry in live]
    for entry in set(entries) - live:
        entry.cancel()

    TimerCleaner(timer).clean()

    assert timer.queue == expected
    assert len(timer) == 10
