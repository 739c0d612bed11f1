# Your settings. They go on top of presets/base.yaml and the preset; README.md explains each key.
preset: auto
