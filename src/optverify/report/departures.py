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
    "The algorithms": "Every episode starts with a full population, and the sharing actions act; "
    "in the authors' code neither is so. A child equal to its parent is not evaluated again, so "
    "controllers have equal generations and not equal evaluations.",
    "The network": "The Mamba block has its usual norm and residual; the authors' bare mixer "
    "learns far more slowly. In Q-Mamba and Q-Transformer alike, each token carries a learned code "
    "of the parameter being decided. The paper has none, and without it Q-Mamba gave all "
    "parameters the same bin at our budget.",
    "The Q-values": "The authors' code scales them along the whole episode, which sees the future. "
    "We do not. Maxima are over valid bins only, and Q is learned in units of the rewards' root "
    "mean square.",
    "The training": "Every learned method sees the spread features as standardised logarithms. "
    "For all six offline methods, batches are shuffled, gradients are clipped at 1, AdamW's second "
    "β is 0.99, and a checkpoint is a running mean of the weights.",
    "The teachers": "They draw about three parameters a generation at random when they collect "
    "data, and take their most likely action when they are scored.",
    "The rivals": "The authors publish no code for them. Ours follow each method in outline, and "
    "share one state, one set of actions and, within a group, one budget. DT, DeMa, QDT and QT "
    "predict bins and act on the median of a continuous parameter; QDT and QT train an additive "
    "conservative critic alongside. The online methods have raised learning rates and share one "
    "way of exploring; GLEET has a token for each parameter, not for each individual.",
    "The transfer": "The robots are gymnasium's v5, with Ant's contacts left out as in the v4 of "
    "the authors' script. The paper calls the results comparable; the margin for that is ours.",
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
