"""Only AWS (moto), Telegram (our simulator, over HTTP) and video sites (on loopback) are faked.

domain      Pure rules, in the folders of `clipferry.domain`.
steps       Users' stories on the real steps and adapters, in one process, with a clock that can
            skip and functions that can die after any side effect. `steps/ports` holds each
            in-memory port to its adapter.
adapters    Each adapter against moto, the simulator, or the real yt-dlp and ffmpeg; and the stored
            formats. `handlers` does the same for the functions' wiring.
ops         `clipferry_ops`: the commands, the local stack and the Telegram simulator.
sites       Users' stories on the big sites, through yt-dlp's real extractors, against strict
            stand-ins that one loopback server runs for every host name.
simulation  The real steps on in-memory ports, in virtual time: the promises under seeded faults,
            pacing under load, and the alarms.
e2e         Users' stories on `clipferry local`. Those of the chat page need Chrome or Chromium, on
            PATH or at CHROMIUM. Without one they skip, except under `.ci/run`.
project     The repository itself: the template, the pins, the size check and `sam local`'s files.
built       The built functions and the wheel. `make build` and `make package` run these.
"""
