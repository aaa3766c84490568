$schema: https://json-schema.org/draft/2020-12/schema
description: The study's config. docs/reproduce.md explains each key.
$ref: "#/$defs/settings"
unevaluatedProperties: false
properties:
  study: {$ref: "#/$defs/name"}
  datasets:
    type: array
    minItems: 1
    uniqueItems: true
    items:
      type: [string, object]
      additionalProperties: false
      examples: [sonar]
      properties:
        name: {$ref: "#/$defs/name"}
        openml: {type: integer, minimum: 1, examples: [3]}
        suite: {type: string, pattern: "^[A-Za-z0-9_-]+$", description: "English letters, digits, hyphens or underscores", examples: [OpenML-CC18]}
        skip: {type: array, items: {type: integer}}
        predictions: {type: string, examples: [mine.npz]}
        path: {type: string, examples: [mine.csv]}
        target: {type: [string, integer]}
        groups: {type: string, minLength: 1, examples: [patient]}
        drop: &columns {type: array, items: {type: [string, integer]}}
        nominal: *columns
        keep: *columns
        missing: {type: array, items: {type: [string, number]}}
        header: {type: boolean}
        unlabelled: {enum: [error, drop]}
        sheet: {type: string}
        date_format: {type: string}
        encoding: {type: string}
        separator: {type: string}
        decimal: {enum: [".", ","]}
  labels:
    type: object
    examples: [{greedy: Ours}]
    additionalProperties:
      type: [string, object]
      examples: [Ours]
      required: [text, latex]
      additionalProperties: false
      properties: {text: {type: string}, latex: {type: string}}
  folds: {type: integer, minimum: 2, maximum: 250}
  seed: {type: integer, minimum: 0}
  significance: {type: number, exclusiveMinimum: 0, maximum: 0.5}
  mirror: {type: [string, "null"]}
  openml_server: {type: [string, "null"]}
  download_seconds: {type: number, exclusiveMinimum: 0}
  plugins: {$ref: "#/$defs/strings"}
  shrink_mirror: {type: [string, "null"]}
  shrink_sources:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      required: [group]
      dependentRequired: {file: [url, sha256, reading], files: [url, fingerprint, reading]}
      properties:
        group: {enum: [develop, report, production]}
  shrink:
    type: object
    additionalProperties: false
    properties:
      datasets: {$ref: "#/$defs/strings", minItems: 1}
      models: {type: array, minItems: 1, items: {enum: [lightgbm, xgboost, catboost, histogram, forest]}}
      catboost_datasets: {$ref: "#/$defs/strings"}
      rivals:
        type: array
        contains: {const: retrained}
        items: {enum: [retrained, rgf, imitator, tree_selection, first_rounds]}
      rows: {type: integer, minimum: 100}
      splits: {type: integer, minimum: 1}
      develop_splits: {type: integer, minimum: 1}
      production_splits: {type: integer, minimum: 1}
  shift_mirror: {type: [string, "null"]}
  shift_sources: {type: object, additionalProperties: {type: object}}
  shift:
    type: object
    additionalProperties: false
    properties:
      datasets:
        type: array
        minItems: 1
        uniqueItems: true
        examples: [[rotated-digits, {name: mine, path: images}]]
        items:
          type: [string, object]
          additionalProperties: false
          required: [name, path]
          properties:
            name: {$ref: "#/$defs/name"}
            path: {type: string, examples: [images]}
      seeds: {type: integer, minimum: 1}
      members: &members {type: integer, minimum: 2, maximum: 20}  # the oracle tries every subset
      k: {$ref: "#/$defs/size"}
      ks: {type: array, items: {$ref: "#/$defs/size"}}
      weight: {type: number, exclusiveMinimum: 0}
      weights: {type: array, items: {type: number, exclusiveMinimum: 0}}
      images:
        type: object
        additionalProperties: false
        properties:
          model: {type: string, minLength: 1, examples: [facebook/dinov2-small]}
          tuned: {enum: [head, last_layer, last_block, all]}
          device: {enum: [cpu, cuda, mps, xpu]}
          size: {type: integer, minimum: 16, maximum: 512}
          seeds: {type: integer, minimum: 1}
          members: *members
          k: {$ref: "#/$defs/size"}
          steps: {type: integer, minimum: 1}
          batch: {type: integer, minimum: 1, maximum: 1024}
          probe_steps: {type: integer, minimum: 1}
          probe_rate: {type: number, exclusiveMinimum: 0}
          learning_rates: {type: array, minItems: 1, items: {type: number, exclusiveMinimum: 0}}
          schedule: {enum: [constant, ramp]}
          single_source: {type: boolean}
          members_per_job: {type: integer, minimum: 1}
          fisher_images: {type: integer, minimum: 1}
  sources:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      if: {not: {required: [generator]}}
      then: {required: [openml, target, fingerprint]}
      examples:
        - openml: 3
          target: [class]
          fingerprint:
            {rows: 9, features: 2, nominal: 0, missing_cells: 0, numeric_sum: 1.5, class_counts: [5, 4]}
      properties:
        generator: {type: boolean}
        bundled: {type: boolean}
        openml: {type: integer}
        target: {$ref: "#/$defs/strings"}
        drop: {$ref: "#/$defs/strings"}
        copy:
          type: object
          additionalProperties: false
          required: [url, sha256]
          properties:
            url: {type: string, pattern: "^https?://", description: "an address that starts with http:// or https://"}
            sha256: {type: string, pattern: "^[0-9a-f]{64}$", description: 64 hexadecimal digits in lower case}
            format: {enum: [arff, csv, parquet]}
            nominal: {$ref: "#/$defs/strings"}
        fingerprint:
          type: object
          required: [rows, features, nominal, missing_cells, numeric_sum, class_counts]
  experiments:
    type: object
    propertyNames: {pattern: "^[a-z][a-z0-9_]*$", description: "lower-case letters, digits or underscores, and start with a letter"}
    additionalProperties:
      $ref: "#/$defs/settings"
      unevaluatedProperties: false
      properties:
        datasets: {$ref: "#/$defs/strings"}
        arms:
          type: array
          minItems: 1
          items:
            $ref: "#/$defs/settings"
            unevaluatedProperties: false
            required: [name]
            properties:
              name: {$ref: "#/$defs/name"}
        grid:
          type: object
          additionalProperties: false
          properties:
            tree_pruning: {type: array, minItems: 1, items: {$ref: "#/$defs/tree_pruning"}}
            leaf_minimum: {type: array, minItems: 1, items: {$ref: "#/$defs/leaf_minimum"}}
            after_reset: {type: array, minItems: 1, items: {$ref: "#/$defs/after_reset"}}
            zero_error: {type: array, minItems: 1, items: {$ref: "#/$defs/zero_error"}}
            common_errors: {type: array, minItems: 1, items: {$ref: "#/$defs/common_errors"}}
            pruning_cost: {type: array, minItems: 1, items: {$ref: "#/$defs/pruning_cost"}}
            single_leaf: {type: array, minItems: 1, items: {$ref: "#/$defs/single_leaf"}}
            inner_folds: {type: array, minItems: 1, items: {$ref: "#/$defs/inner_folds"}}
            missing_values: {type: array, minItems: 1, items: {$ref: "#/$defs/missing_values"}}
            weight_floor: {type: array, minItems: 1, items: {$ref: "#/$defs/weight_floor"}}
            label_noise: {type: array, minItems: 1, items: {$ref: "#/$defs/share"}}
            first: {type: array, minItems: 1, items: {$ref: "#/$defs/size"}}

$defs:
  # Names become file names and table cells, so they are plain.
  # The description of a pattern completes the error "... must be".
  name:
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
    description: up to 64 English letters, digits, dots, hyphens or underscores, and start with a letter or a digit
    examples: [iris_2]
  strings: {type: array, uniqueItems: true, items: {type: string}}
  share: {type: number, minimum: 0, maximum: 0.5}
  size: {type: integer, minimum: 1, maximum: 20000}
  tree_pruning: {enum: [running_se, minimum, one_se, none]}
  leaf_minimum: {type: number, minimum: 0}
  after_reset: {enum: [stay, return]}
  zero_error: {enum: [trust, keep, discard]}
  common_errors: {enum: [same_class, any]}
  pruning_cost: {enum: [misclassification, impurity]}
  single_leaf: {enum: [last_resort, allowed]}
  inner_folds: {enum: [once, each_tree]}
  missing_values: {enum: [largest, better_side]}
  weight_floor: {enum: [of_average, of_total]}
  settings:
    description: What an experiment or one of its arms may override.
    type: object
    properties:
      repeats: {type: integer, minimum: 1, maximum: 100}
      label_noise: {$ref: "#/$defs/share"}
      holdout: {$ref: "#/$defs/share"}
      ensemble:
        type: [string, object]
        examples: [{class: RandomForestClassifier, params: {max_depth: 5}}]
        if: {type: string}
        then: {enum: [boosting, bagging, subbagging]}
        additionalProperties: false
        properties:
          class: {type: string, examples: [RandomForestClassifier]}
          params: {type: object, examples: [{max_depth: 5}]}
          members:
            type: array
            minItems: 1
            items:
              type: object
              additionalProperties: false
              required: [class]
              properties:
                class: {type: string, examples: [GaussianNB]}
                params: {type: object, examples: [{max_depth: 5}]}
          probabilities: {type: boolean}
      select_on: {enum: [training, held_out]}
      metrics: {type: array, uniqueItems: true, items: {type: string, examples: [f1_macro]}}
      baseline: {type: string, examples: [early_stopping]}
      claims:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [statement, better, than]
          properties:
            statement: {type: string, examples: [Greedy beats the full pool]}
            better: {type: array, minItems: 1, items: {type: string, examples: [greedy]}}
            than: {type: array, minItems: 1, items: {type: string, examples: [full]}}
      n_estimators: {$ref: "#/$defs/size"}
      first: {type: [integer, "null"], minimum: 1, maximum: 20000}
      sampling: {enum: [reweighting, resampling]}
      shrinkage: {type: number, exclusiveMinimum: 0, maximum: 1}
      max_depth: {type: [integer, "null"], minimum: 1}
      tree_pruning: {$ref: "#/$defs/tree_pruning"}
      leaf_minimum: {$ref: "#/$defs/leaf_minimum"}
      after_reset: {$ref: "#/$defs/after_reset"}
      zero_error: {$ref: "#/$defs/zero_error"}
      common_errors: {$ref: "#/$defs/common_errors"}
      pruning_cost: {$ref: "#/$defs/pruning_cost"}
      single_leaf: {$ref: "#/$defs/single_leaf"}
      inner_folds: {$ref: "#/$defs/inner_folds"}
      missing_values: {$ref: "#/$defs/missing_values"}
      weight_floor: {$ref: "#/$defs/weight_floor"}
      vote: {enum: [auto, mixed, majority, weighted]}
      one_vote: {type: boolean}
      methods:
        type: [array, string]
        pattern: "^all$"
        description: a list, or the word all
        examples: [[greedy, {name: short, method: tabu, options: {rounds: 2}}]]
        minItems: 1
        uniqueItems: true
        items:
          type: [string, object]
          additionalProperties: false
          required: [name, method]
          properties:
            name:
              type: string
              pattern: "^[a-z][a-z0-9_]{0,63}$"
              description: up to 64 lower-case letters, digits or underscores, and start with a letter
              examples: [short]
            method: {type: string, examples: [tabu]}
            options: {type: object, examples: [{rounds: 2}]}
      ks:
        type: [array, string]
        pattern: "^(odd|auto)$"
        description: a list, or the word odd or auto
        minItems: 1
        uniqueItems: true
        items: {$ref: "#/$defs/size"}
      tolerance: {type: number, minimum: 0, maximum: 1}
      options: {type: object, additionalProperties: {type: object}}
