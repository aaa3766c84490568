"""The shift study on images. Each member is a job, so a killed run loses only those under way."""

# By stage: what it does, and the inputs that the plan names.
IMAGE_STAGES = {
    "pixels": ("reading the images", []),
    "resnet": ("loading the pretrained ResNet", []),
    "features": ("running the frozen layers", ["images", "resnet"]),
    "probes": ("training the linear probe", ["sources"]),
    "members": ("fine-tuning", ["sources", "target", "resnet", "probe"]),
    "scores": ("pruning and scoring", ["sources", "target", "resnet", "probe", "members"]),
}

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
    """The tables and the figure of the shift study on images."""
    input:
        scores=[step.path for step in IMAGE_SCORE_STEPS],
    output:
        results(*(f"shift_images{part}" for part in ("", "_by_domain", "_runs", "_members"))),
        tables("shift_images", "shift_images_by_domain"),
        figures("shift_images"),
    params:
        code=code("shift_images"),
        settings=settings(),
    log:
        f"{LOGS}/shift_images.log",
    message:
        "Analysing: shift on images"
    script:
        "../scripts/shift_images.py"


rule publish_images:
    """Replace results/published/images and figures/published/images."""
    input:
        files=outputs("shift_images") if IMAGE_SCORE_STEPS else [],
    output:
        temp(touch(f"{RESULTS}/.published_images")),
    params:
        settings=settings(shift=PLAN.config["shift"]),
    log:
        f"{LOGS}/publish_images.log",
    message:
        "Publishing"
    script:
        "../scripts/publish_images.py"
