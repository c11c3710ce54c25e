"""Whether this machine can measure well."""

import os
import platform
import shutil
from pathlib import Path

import psutil

from autoresearch_app.local.measuring import why_no_sandbox
from autoresearch_app.local.state_folder import cache_folder
from autoresearch_app.onboarding.finding import Result, Unknowable, advise

CPUS = Path("/sys/devices/system/cpu")
ENOUGH_GB = 5


def system() -> Result:
    fact = f"{platform.system()} {platform.release()} on {platform.machine()}."
    return advise(fact, platform.system() != "Linux", "Only Linux has the sandbox and the quieter schedule.")


def cores() -> Result:
    count = _usable_cores()
    return advise(f"{count} usable.", count < 2, "The referee will compete with what it measures.")


def disk() -> Result:
    cache = cache_folder()
    free = shutil.disk_usage(next(path for path in (cache, *cache.parents) if path.exists())).free / 1e9
    advice = f"Copies of the project need room: free {ENOUGH_GB} GB, or set AUTORESEARCH_STATE_HOME."
    return advise(f"{free:.1f} GB free for {cache}.", free < ENOUGH_GB, advice)


def load() -> Result:
    busy = os.getloadavg()[0]
    advice = "Other work hides small wins. Close what you can."
    return advise(f"{busy:.2f} over the last minute.", busy > _usable_cores() / 2, advice)


def frequency_scaling() -> Result:
    governors = {path.read_text().strip() for path in CPUS.glob("cpu*/cpufreq/scaling_governor")}
    if not governors:
        raise Unknowable("The system shows no CPU governor, as is usual in virtual machines and on macOS.")
    advice = "A changing clock adds noise. Try `sudo cpupower frequency-set -g performance`."
    return advise(f"The governor is {', '.join(sorted(governors))}.", governors != {"performance"}, advice)


def power() -> Result:
    battery = psutil.sensors_battery()
    if battery is None or battery.power_plugged is None:
        raise Unknowable("The system reports no battery or charger, as is usual for desktops and servers.")
    fact = "On mains." if battery.power_plugged else f"On battery, at {battery.percent:.0f}%."
    return advise(fact, not battery.power_plugged, "Plug in, or the clock may be throttled.")


def sandbox() -> Result:
    missing = why_no_sandbox()
    advice = (
        "Install bubblewrap, and allow user namespaces. Until then `start --local` and `eval` refuse, unless "
        "you pass --no-sandbox, which runs the agent's code with your rights."
    )
    return advise(f"None: {missing}." if missing else "bubblewrap works.", missing, advice)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
