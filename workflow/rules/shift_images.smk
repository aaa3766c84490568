"""The shift study on images. A killed run loses only the members under way."""

# By stage: what it does, and the inputs that the plan names.
IMAGE_STAGES = {
    "pixels": ("reading the images", []),
    "backbone": ("loading the pretrained network", []),
    "features": ("running the frozen layers", ["images", "backbone"]),
    "probes": ("training the linear probe", ["sources"]),
    "members": ("fine-tuning", ["sources", "targets", "backbone", "probe"]),
    "scores": ("pruning and scoring", ["sources", "targets", "backbone", "probe", "members"]),
}
IMAGE_SETTINGS = ["shift_images"] + ["shift_images_single"] * PLAN.config["shift"]["images"]["single_source"]
IMAGE_TABLES = ["", "_by_domain", "_members", "_removals", "_lemma", "_distances"]

for stage, (doing, needs) in IMAGE_STAGES.items():

    rule:
        name:
            f"image_{stage}"
        input:
            **{name: needed(name) for name in needs},
        output:
            archive=f"results/cache/image_{stage}/{{dataset}}/{{key}}.npz",
        params:
            settings=planned("settings"),
            code=planned("code"),
            libraries=planned("libraries"),
            function=planned("function"),
            location=location,
            label=planned("label"),
        log:
            f"logs/image_{stage}/{{dataset}}/{{key}}.log",
        message:
            f"Images: {doing}. {{params.label}}"
        script:
            "../scripts/planned.py"


rule analyse_shift_images:
    """The tables and the figures of the shift study on images."""
    input:
        scores=[step.path for step in IMAGE_SCORE_STEPS],
    output:
        results(*(name + part for name in IMAGE_SETTINGS for part in [*IMAGE_TABLES, "_runs", "_removals_runs"])),
        tables(*(name + part for name in IMAGE_SETTINGS for part in IMAGE_TABLES)),
        figures(*IMAGE_SETTINGS, "shift_images_removals"),
    params:
        code=code("shift_images"),
        settings=settings(weight=PLAN.config["shift"]["weight"]),
    log:
        f"{LOGS}/shift_images.log",
    message:
        "Analysing: shift on images"
    script:
        "../scripts/shift_images.py"
