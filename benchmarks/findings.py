"""The disclosure study behind docs/findings.md: the ANAC scenarios of 2010, 2011, 2013, 2015 and 2016.

Those of 2012 repeat earlier domains, and those of 2014 are nonlinear, where a declaration of weights means little.

    python benchmarks/findings.py [FOLDER]
"""

import sys
from contextlib import suppress

from common import GENIUS, print_header, print_row

import quidpro

scenarios = []
for folder in sorted(GENIUS.glob("anac201[01356]_*")):
    with suppress(quidpro.InputError):  # one of 2015 gives a value twice
        scenarios.append(quidpro.load_scenario(folder))
study = quidpro.disclosure_study(
    scenarios, agents="trusting,sceptical,ignoring", out=sys.argv[1] if sys.argv[1:] else "results/findings"
)
print(f"{len(scenarios)} scenarios", study, *study.remarks, sep="\n")
settings = study.by_setting
print_header("Gain, in %", *settings)
for effects in zip(*settings.values(), strict=True):
    cells = (f"{100 * e.gain:+z.1f}" for e in effects)
    sure = (e.pays or e.intervals["gain"][1] < 0 for e in effects)
    print_row(
        f"`{effects[0].strategy}`", *(f"**{cell}**" if bold else cell for cell, bold in zip(cells, sure, strict=True))
    )
for setting in ("alternating-offers (trusting)", "nash-mediator"):
    print_header(setting, "Harm", "Deals lost", "If all do", "Bits", "τ", "Detected")
    for e in settings[setting]:
        everyone = "" if e.gain_if_everyone is None else f"{e.gain_if_everyone:+z.1%}"
        leaked = (f"{e.leakage:.2f}", f"{e.rank_correlation:z.2f}", f"{e.detected:.0%}")
        print_row(f"`{e.strategy}`", f"{e.harm:+z.1%}", f"{e.lost_deals:+z.1%}", everyone, *leaked)
