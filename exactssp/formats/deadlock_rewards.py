"""The rewards of states without any command. PRISM pays them at every step of the endless stay; Storm pays nothing."""

from dataclasses import replace

from exactssp.core.arrays import mask_of
from exactssp.formats.posing import Question
from exactssp.formats.storm_models import Source, is_jani
from exactssp.logic.declarations import state_reward_in
from exactssp.model.conditions import Conditions
from exactssp.model.costs import Terms


def with_deadlock_rewards(question: Question, source: Source, name: str) -> Question:
    """The question in which one reward is paid as PRISM pays it. In JANI, a state that is never left earns nothing."""
    draft = question.draft
    if is_jani(source.path) or not len(deadlocks := draft.annotations.labelled("deadlock")):
        return question
    conditions = Conditions(draft, draft.annotations.restricted_to(mask_of(len(draft.states), deadlocks)))
    amounts = conditions.numbers(state_reward_in(source.text, name))
    if not any(amounts.table):
        return question
    loops, reward = draft.outcome_start[draft.pair_start[deadlocks]], draft.rewards[name]
    numbers = reward.numbers.replace(loops, amounts.map(lambda amount: Terms((amount, 0))))
    return replace(question, draft=replace(draft, rewards={**draft.rewards, name: reward._replace(numbers=numbers)}))
