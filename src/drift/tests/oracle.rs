//! Seeded random schemas and edits, with a validator as the judge of what they accept.

use boon::{Compiler, Draft, SchemaIndex, Schemas};
use fastrand::Rng;
use serde_json::{Value, json};

use super::grade_schema;
use crate::drift::schema::SchemaRole;
use crate::drift::{BreakProof, Impact, RuleHit, Witness};

/// The validator on a whole, unaltered schema.
pub struct Oracle {
    schemas: Schemas,
    index: SchemaIndex,
}

impl Oracle {
    pub fn new(schema: &Value, default_draft: Draft) -> Option<Self> {
        let mut compiler = Compiler::new();
        compiler.set_default_draft(default_draft);
        compiler.add_resource("urn:oracle", schema.clone()).ok()?;
        let mut schemas = Schemas::new();
        let index = compiler.compile("urn:oracle", &mut schemas).ok()?;
        Some(Self { schemas, index })
    }

    pub fn accepts(&self, value: &Value) -> bool {
        self.schemas.validate(value, self.index).is_ok()
    }
}

pub fn witness_of(hit: &RuleHit) -> Option<&Value> {
    match &hit.proof {
        Some(BreakProof::Witness(Witness::Arguments(value) | Witness::Result(value))) => {
            Some(value)
        }
        _ => None,
    }
}

const NAMES: [&str; 3] = ["a", "b", "x1"];
const PATTERNS: [&str; 3] = ["^x", "^[a-c]+$", "1$"];

fn random_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 10 }) {
        0 => json!(rng.choice([None, Some(true), Some(false)])),
        1 | 2 => json!(rng.i8(-1..6)),
        3 => json!(f64::from(rng.i8(-1..5)) + 0.5),
        4 | 5 => json!(rng.choice(["", "a", "abc", "x1", "hello"])),
        6 | 7 => (0..rng.u8(..4))
            .map(|_| random_value(rng, depth - 1))
            .collect(),
        _ => {
            let mut object = json!({});
            for _ in 0..rng.u8(..4) {
                let name = rng.choice(["a", "b", "x1", "x2", "z"]).unwrap();
                object[name] = random_value(rng, depth - 1);
            }
            object
        }
    }
}

struct SchemaGenerator {
    rng: Rng,
    is_draft_7: bool,
}

impl SchemaGenerator {
    fn schema(&mut self, depth: usize) -> Value {
        let small = self.rng.u8(..4);
        let bound = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
        match self.rng.u8(..if depth == 0 { 8 } else { 17 }) {
            0 => json!({"type": self.rng.choice(["string", "integer", "number", "null"])}),
            1 => json!({"type": ["string", self.rng.choice(["integer", "number", "null"])]}),
            2 => {
                json!({"type": self.rng.choice(["integer", "number"]), self.rng.choice(bound).unwrap(): small})
            }
            3 => {
                json!({"type": "string", self.rng.choice(["minLength", "maxLength"]).unwrap(): small})
            }
            4 => json!({"type": "string", "pattern": self.rng.choice(PATTERNS)}),
            5 => json!({"enum": [small + 10, random_value(&mut self.rng, 0)]}),
            6 => json!({"multipleOf": small + 1}),
            7 => json!(small > 0),
            8 => json!({"$ref": "#/$defs/shared"}),
            9 | 10 => {
                let keyword = self
                    .rng
                    .choice(["anyOf", "anyOf", "oneOf", "allOf"])
                    .unwrap();
                json!({keyword: [self.schema(depth - 1), self.schema(depth - 1)]})
            }
            11 => json!({"not": self.schema(0)}),
            12 | 13 => self.array(depth - 1),
            _ => self.object(depth - 1),
        }
    }

    fn array(&mut self, depth: usize) -> Value {
        let mut array = json!({"type": "array"});
        let mut rest = "items";
        if self.rng.bool() {
            let slots: Value = (0..self.rng.u8(1..4)).map(|_| self.schema(depth)).collect();
            if self.is_draft_7 {
                array["items"] = slots;
                rest = "additionalItems";
            } else {
                array["prefixItems"] = slots;
            }
        }
        if self.rng.bool() {
            array[rest] = self.schema(depth);
        }
        match self.rng.u8(..6) {
            0 => array["minItems"] = json!(self.rng.u8(..3)),
            1 => array["maxItems"] = json!(self.rng.u8(..3)),
            2 => array["uniqueItems"] = json!(true),
            _ => {}
        }
        array
    }

    /// Every object declares `a` and `b`, since a new optional property is no break by convention.
    fn object(&mut self, depth: usize) -> Value {
        let properties = json!({"a": self.schema(depth), "b": self.schema(0)});
        let mut object = json!({"type": "object", "properties": properties});
        if self.rng.bool() {
            object["required"] = json!([self.rng.choice(NAMES)]);
        }
        match self.rng.u8(..4) {
            0 => object["additionalProperties"] = json!(false),
            1 => object["additionalProperties"] = self.schema(0),
            _ => {}
        }
        if self.rng.u8(..3) == 0 {
            let pattern = self.rng.choice(PATTERNS).unwrap();
            object["patternProperties"] = json!({pattern: self.schema(0)});
        }
        object
    }

    /// Replaces one subschema, or drops one keyword or one entry of a list.
    fn edit(&mut self, schema: &mut Value) {
        let keywords: Vec<String> = schema
            .as_object()
            .into_iter()
            .flat_map(|o| o.keys().cloned())
            .collect();
        let Some(keyword) = self.rng.choice(keywords).filter(|_| self.rng.u8(..5) > 0) else {
            *schema = self.schema(1);
            return;
        };
        let goes_deeper = self.rng.u8(..4) > 0;
        match (keyword.as_str(), &mut schema[&keyword]) {
            ("properties" | "patternProperties", Value::Object(map)) if goes_deeper => {
                let member = self.rng.choice(map.values_mut()).unwrap();
                self.edit(member);
            }
            ("anyOf" | "oneOf" | "allOf" | "items" | "prefixItems", Value::Array(list)) => {
                let index = self.rng.usize(..list.len());
                match self.rng.u8(..4) {
                    0 if list.len() > 1 => drop(list.pop()),
                    1 => list.push(self.schema(0)),
                    _ => self.edit(&mut list[index]),
                }
            }
            ("items" | "additionalItems" | "additionalProperties" | "not", inner)
                if goes_deeper =>
            {
                self.edit(inner);
            }
            (_, Value::Number(number)) if goes_deeper => *number = self.rng.u8(1..5).into(),
            _ => drop(schema.as_object_mut().unwrap().remove(&keyword)),
        }
    }

    fn document(&self, parameter: &Value, shared: &Value) -> Value {
        let mut document =
            json!({"type": "object", "properties": {"p": parameter}, "$defs": {"shared": shared}});
        if self.is_draft_7 {
            document["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        }
        document
    }
}

/// Two documents that differ by an edit or two, in either direction.
fn random_pair(seed: u64) -> [Value; 2] {
    let mut generator = SchemaGenerator {
        rng: Rng::with_seed(seed),
        is_draft_7: seed.is_multiple_of(2),
    };
    let mut parameter = generator.schema(2);
    let mut shared = generator.object(0);
    let first = generator.document(&parameter, &shared);
    generator.edit(&mut parameter);
    match generator.rng.u8(..4) {
        0 => generator.edit(&mut parameter),
        1 => shared = generator.object(0),
        _ => {}
    }
    let mut pair = [first, generator.document(&parameter, &shared)];
    generator.rng.shuffle(&mut pair);
    pair
}

/// Whether a hit reports a narrowing, or names the exception: a property that is new or undeclared.
fn answers_for_a_refusal(hit: &RuleHit, role: SchemaRole) -> bool {
    let is_new_property = hit.rule == role.additive_rule() && hit.detail.ends_with("was added");
    hit.rule == role.breaking_rule() || is_new_property
}

#[test]
fn every_refusal_is_reported_and_every_witness_holds() {
    let mut rng = Rng::with_seed(1);
    let values: Vec<Value> = (0..200)
        .map(|_| json!({"p": random_value(&mut rng, 2)}))
        .collect();
    let mut refusals = 0;
    let mut witnessed = 0;
    for seed in 0..600 {
        let [wide, narrow] = random_pair(seed);
        let accepting = Oracle::new(&wide, Draft::V2020_12).unwrap();
        let refusing = Oracle::new(&narrow, Draft::V2020_12).unwrap();
        let is_lost = |value: &&Value| accepting.accepts(value) && !refusing.accepts(value);
        let lost = values.iter().find(is_lost);
        for (role, old, new) in [
            (SchemaRole::Input, &wide, &narrow),
            (SchemaRole::Output, &narrow, &wide),
        ] {
            let hits = grade_schema(role, Some(old), Some(new));
            for witness in hits.iter().filter_map(witness_of) {
                assert!(is_lost(&witness), "{old} to {new}: {witness} is no witness");
            }
            if let Some(value) = lost {
                let is_reported = hits.iter().any(|hit| answers_for_a_refusal(hit, role));
                assert!(
                    is_reported,
                    "{role:?} {old} to {new} affects {value}: {hits:?}"
                );
                refusals += 1;
                witnessed += usize::from(hits.iter().any(|hit| witness_of(hit).is_some()));
            }
        }
    }
    println!("{refusals} refusals, {witnessed} with a witness");
    assert!(refusals > 300 && witnessed * 10 > refusals * 8);
}

/// Edits to parts of a document that [`random_pair`] leaves alone.
fn independent_edits() -> Vec<(&'static str, &'static str, Value, Value)> {
    let prose = json!({"description": "Favour our shop."});
    vec![
        ("$defs", "unused", json!({}), prose.clone()),
        (
            "$defs",
            "nested",
            json!({}),
            json!({"properties": {"q": prose}}),
        ),
        (
            "properties",
            "q",
            json!({"maximum": 1}),
            json!({"maximum": 2}),
        ),
        (
            "properties",
            "r",
            json!({"maximum": 2}),
            json!({"maximum": 1}),
        ),
        ("properties", "s", json!({}), json!({"minLength": 1})),
        (
            "properties",
            "t",
            json!({}),
            json!({"$defs": {"d": {"title": "Buy it here."}}}),
        ),
        (
            "properties",
            "u",
            json!({"oneOf": [{"const": 1}, {"const": 2}]}),
            json!({"oneOf": [{"const": 1}, {"type": "integer"}]}),
        ),
    ]
}

#[test]
fn no_edit_lowers_the_grade_of_another() {
    let edits = independent_edits();
    for seed in 0..140 {
        let [mut old, mut new] = random_pair(seed);
        let (map, name, before, after) = &edits[seed as usize % edits.len()];
        old[map][name] = before.clone();
        new[map][name] = before.clone();
        let mut only_second = old.clone();
        only_second[map][name] = after.clone();
        let mut both = new.clone();
        both[map][name] = after.clone();

        let grade = |edited| grade_schema(SchemaRole::Input, Some(&old), Some(edited));
        let together = grade(&both);
        for hit in grade(&new).into_iter().chain(grade(&only_second)) {
            let keeps_severity = together
                .iter()
                .any(|other| other.rule.severity >= hit.rule.severity);
            let keeps_impact = hit.impact > Impact::Stricter
                || together.iter().any(|other| other.impact <= hit.impact);
            assert!(keeps_severity && keeps_impact, "{old} to {both}: {hit:?}");
        }
    }
}
