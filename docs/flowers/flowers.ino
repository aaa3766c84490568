// An Arduino sketch that names the kind of iris. docs/c.md shows how to write its model.h.
#include "model.h"

const char *const KINDS[] = {"setosa", "versicolor", "virginica"};

// Lengths in millimetres, which stand in for a sensor's readings.
const int16_t ROWS[][MODEL_FEATURES] = {{51, 35, 14, 2}, {57, 28, 41, 13}, {71, 30, 59, 21}};

void setup() {
  Serial.begin(9600);
}

void loop() {
  for (const int16_t *x : ROWS) {
    Serial.println(KINDS[model_class(x)]);
    delay(100);
  }
}
