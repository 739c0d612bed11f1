"""The `stage1` part of the config."""

from pydantic import Field

from optverify.config.settings import Settings

# Stage 2 runs only if these claims are supported.
GATE = ("affine-invariance", "well-posed", "ratio-corrected")

TABLES = (
    *("invariance", "well_posed", "interpolation", "ridge_benefit", "residual", "objective"),
    *("ratio", "nonlinear", "kernel", "closed_loop", "limits", "paths", "landscape"),
    *("bad_steps", "curves"),
)


class Stage1Settings(Settings):
    cases: int = Field(200, ge=20, le=5000)  # random problems for each claim about one fit
    runs: int = Field(24, ge=6, le=1000)  # seeds for each whole search; six can just reach p < 0.05
    seed: int = Field(0, ge=0)
