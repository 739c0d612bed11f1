"""One folder for each study, with its settings, claims, figures and report section."""
