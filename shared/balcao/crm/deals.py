"""Operations on deals. Each reaches only the deals of the contact being served."""

from typing import Annotated

from msgspec import Meta, Struct

from balcao.crm.operation import Input, operation
from balcao.crm.records import THROWAWAY, Deal, load_contact, load_deals
from balcao.errors import Invalid, Problem
from balcao.ids import new_id
from balcao.names import fold
from balcao.tools.local import LocalContext
from balcao.workspaces.pipelines import Stage, StageKind
from balcao.workspaces.workspace import Workspace

MAX_OPEN_DEALS = 50


class DealView(Struct, frozen=True):
    id: str
    title: str
    pipeline: str
    stage: str
    status: StageKind


def view_deal(workspace: Workspace, deal: Deal) -> DealView:
    stages = (
        stage
        for name, pipeline in workspace.pipelines.items()
        if fold(name) == fold(deal.pipeline)
        for stage in pipeline.all_stages()
        if fold(stage.name) == fold(deal.stage)
    )
    stage = next(stages, Stage(deal.stage))
    return DealView(deal.id, deal.title, deal.pipeline, stage.name, stage.kind)


class NewDeal(Input, frozen=True):
    title: Annotated[
        str, Meta(min_length=1, max_length=200, description="What the customer wants, in a few words.")
    ]
    pipeline: Annotated[str, Meta(description="Leave out if the business has only one.")] = ""
    stage: Annotated[str, Meta(description="Leave out for the first stage.")] = ""


@operation("deals", "write")
def create_deal(context: LocalContext, given: NewDeal) -> DealView:
    """Opens a deal for this customer. Use it when they show interest in something that has no open deal
    yet. To advance an existing deal, use move_deal."""
    pipeline = _pipeline_named(context.workspace, given.pipeline)
    stage = _stage_named(context.workspace, pipeline, given.stage)
    if not (title := " ".join(given.title.split())):
        raise Invalid([Problem(("title",), "must not be blank")])
    contact = load_contact(context.table, context.caller.contact_id)
    still_open = open_deals(context.workspace, load_deals(context.table, contact))
    for deal in still_open:
        if (fold(deal.title), fold(deal.pipeline)) == (fold(title), fold(pipeline)):
            return view_deal(context.workspace, deal)
    if len(still_open) >= MAX_OPEN_DEALS:
        raise Invalid(f"This customer already has {MAX_OPEN_DEALS} open deals. Use or close one of them.")
    deal = Deal(
        id=new_id(f"{THROWAWAY}dl_" if contact.id.startswith(THROWAWAY) else "dl_"),
        contact_id=contact.id,
        title=title,
        pipeline=pipeline,
        stage=stage.name,
        created_at=context.now,
        moved_at=context.now,
        moved_by=context.caller.agent,
    )
    contact.deal_ids.append(deal.id)
    context.changes.extend([contact, deal])
    return view_deal(context.workspace, deal)


class DealMove(Input, frozen=True):
    stage: Annotated[str, Meta(min_length=1, description="The name of a stage in the deal's pipeline.")]
    deal_id: Annotated[str, Meta(description="Leave out if the customer has only one open deal.")] = ""


@operation("deals", "idempotent")
def move_deal(context: LocalContext, given: DealMove) -> DealView:
    """Moves this customer's deal to another stage. A won or lost stage closes it. Use it as soon as the
    conversation shows that the deal has advanced or ended."""
    deals = load_deals(context.table, load_contact(context.table, context.caller.contact_id))
    deal = _chosen(context.workspace, deals, given)
    stage = _stage_named(context.workspace, _pipeline_named(context.workspace, deal.pipeline), given.stage)
    if stage.name != deal.stage:
        deal.stage, deal.moved_at, deal.moved_by = stage.name, context.now, context.caller.agent
        context.changes.append(deal)
    return view_deal(context.workspace, deal)


def place_in_stage(context: LocalContext, stage: str, pipeline: str) -> Struct:
    """A branch cannot be asked which deal, so it is the pipeline's latest open one, or else a new one."""
    workspace, contact = context.workspace, load_contact(context.table, context.caller.contact_id)
    having = [
        name
        for name, candidate in workspace.pipelines.items()
        if any(fold(known.name) == fold(stage) for known in candidate.all_stages())
    ]
    pipeline = _pipeline_named(workspace, pipeline or (having[0] if len(having) == 1 else ""))
    deals = [deal for deal in load_deals(context.table, contact) if fold(deal.pipeline) == fold(pipeline)]
    # The model may have closed the deal just before taking the branch.
    already_there = [deal for deal in deals[-1:] if fold(deal.stage) == fold(stage)]
    if deals := open_deals(workspace, deals) or already_there:
        return move_deal.run(context, DealMove(stage, deals[-1].id))
    return create_deal.run(context, NewDeal(contact.name.strip() or pipeline, pipeline, stage))


def _chosen(workspace: Workspace, deals: list[Deal], given: DealMove) -> Deal:
    still_open = open_deals(workspace, deals)
    if given.deal_id:
        # Another customer's id gets the same answer as one that does not exist.
        candidates = [deal for deal in deals if deal.id == given.deal_id]
        trouble = "this customer has no deal with that id"
    elif still_open:
        candidates, trouble = still_open, "this customer has several open deals, so say which"
    else:
        # Closing the latest deal a second time changes nothing, and is not a mistake.
        candidates = [deal for deal in deals[-1:] if fold(deal.stage) == fold(given.stage)]
        trouble = "this customer has no open deal; use create_deal for a new one"
    if len(candidates) == 1:
        return candidates[0]
    listing = "; ".join(f'{deal.id} "{deal.title}" in {deal.stage}' for deal in still_open or deals[-5:])
    raise Invalid([Problem(("deal_id",), f"{trouble}. Their deals: {listing or 'none'}")])


def open_deals(workspace: Workspace, deals: list[Deal]) -> list[Deal]:
    return [deal for deal in deals if view_deal(workspace, deal).status == "open"]


def _pipeline_named(workspace: Workspace, name: str) -> str:
    names = list(workspace.pipelines)
    if not names:
        raise Invalid("This business has no pipeline, so it cannot hold deals.")
    return names[0] if not name and len(names) == 1 else names[_position("pipeline", name, names)]


def _stage_named(workspace: Workspace, pipeline: str, name: str) -> Stage:
    stages = workspace.pipelines[pipeline].all_stages()
    return stages[_position("stage", name, [stage.name for stage in stages]) if name else 0]


def _position(field: str, name: str, choices: list[str]) -> int:
    # The prompt marks closing stages as "Ganho (won)", and a model may copy that whole.
    for spelling in (fold(name), fold(name).removesuffix(" (won)").removesuffix(" (lost)")):
        for index, choice in enumerate(choices):
            if fold(choice) == spelling:
                return index
    raise Invalid([Problem((field,), f"must be one of: {', '.join(choices)}")])
