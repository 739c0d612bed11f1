"""Where we depart from each paper's sources."""

import pandas as pd

from optverify.report.blocks import Block, Section, Table

TOBYQA = {
    "The ratio": "The proposal subtracts the drift where it should add it. The method under test "
    "uses the corrected ratio, as the authors' manuscript does; Stage 1 measures both.",
    "The sources": "The errors found belong to the proposal, a third party's reading of "
    "arXiv:2608.18124. The arXiv text was not consulted; the authors' later manuscript was.",
    "The score": "The proposal scores the best validation accuracy seen. Under drift that rewards "
    "early trials, so the verdicts use the retrained answer on test images. Both are plotted.",
    "What the proposal leaves open": "Steps start from the best drift-corrected probe, the ridge "
    "scales with the fourth power of the radius, a geometry step repairs a nearly singular fit, "
    "and failed trials fence the box. The first radius and ridge are tuned on digits, on seeds "
    "that the benchmark never uses, with a grid of the same size as each rival's.",
    "The network": "The ResNets have a fixed whitening first layer and halve resolution by "
    "pooling, so that a training of under a second learns something. Machines with no GPU use "
    "digits in place of CIFAR-10.",
    "Our extension": "The adaptive rules (the method tobyqa) are this project's. Their results are "
    "a family of their own and are no evidence for the paper.",
}
QMAMBA = {
    "The sources": "The paper's body was not consulted. Its claims and figures are from a third "
    "party's summary, and the details from the authors' repository. Where the two disagree or the "
    "code has a slip, we build what was evidently intended.",
    "The functions": "They are COCO's own instances, in the paper's dimensions, so the authors' "
    "digits cannot repeat. Four of the 16 training functions are held out to choose checkpoints; "
    "the authors' script tracks its best epoch on the test functions.",
    "The rivals": "The authors publish no code for them. Ours follow each method's own "
    "publication, and share one state, one set of actions and, within a group, one budget.",
    "The controls": "The paper has neither random control nor a tuned constant.",
    "The seeds": "The paper's table has 19 runs of each controller. We also repeat the training, "
    "and test over training seeds.",
}


def section() -> Section:
    blocks: list[Block] = [
        Table(paper, "", pd.DataFrame(topics.items(), columns=["topic", "what we do"]))
        for paper, topics in {"TOBYQA": TOBYQA, "Q-Mamba": QMAMBA}.items()
    ]
    return Section("departures", "Where we depart from the sources", "", [], blocks)
