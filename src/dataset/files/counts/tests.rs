use super::*;

const PLAIN: &str =
    "date,watched,reachable,tools,drift_changes\n2030-01-02,36,,1486,0\n2030-01-03,36,33,486,2\n";

#[test]
fn every_spelling_reads_as_the_same_rows() {
    let known = ["2030-01-03".parse().unwrap()];
    for saved in [
        PLAIN,
        "date,watched,reachable,tools,drift_changes\n47485,3.6E+01,,1.486E+03,0\n47486,36,33,486,2\n",
        "date,servers,tools,reachable,drift_changes\n2030-01-02,36,1486,,0\n2030-01-03,36,486,33,2",
        "\u{feff}sep=;\r\nDate;Watched;Reachable;Tools;Drift changes;\r\n02.01.2030;36,0;;1.486;0;\r\n;;;;;\r\n03.01.2030;36;33;486;2;\r\n",
        "Watch\n\ndate,watched,reachable,tools,drift_changes\n1/3/30,36,33,486,2\n1/2/30,36.0,NA,\"1,486\",0\n",
        "date\twatched\treachable\ttools\tdrift_changes\r02/01/2030 00:00\t36\t\t1486\t0\r03/01/2030 00:00\t36\t33\t486\t2\r",
    ] {
        assert_eq!(
            CountsTable::parse(saved.as_bytes(), &known)
                .unwrap()
                .render(),
            PLAIN.as_bytes(),
            "{saved}"
        );
    }
}

#[test]
fn doubt_is_an_error_that_names_the_line() {
    for (row, expected) in [
        ("01/02/2030,1,1,1,0", "line 2: the date \"01/02/2030\""),
        ("2030-01-02,1,1,1.5,0", "line 2: tools"),
    ] {
        let saved = format!("date,watched,reachable,tools,drift_changes\n{row}\n");
        assert!(
            CountsTable::parse(saved.as_bytes(), &[])
                .unwrap_err()
                .to_string()
                .contains(expected),
            "{row}"
        );
    }
}

#[test]
fn an_added_column_is_kept() {
    let mut table = CountsTable::parse(
        b"note,date,watched,reachable,tools,drift_changes\nhi,2030-01-02,1,1,1,0\n",
        &[],
    )
    .unwrap();
    let counts = DailyCounts {
        watched: 2,
        reachable: 2,
        tools: 2,
        drift_changes: 2,
    };
    table.set(table.rows[0].date, counts);
    assert_eq!(
        table.render(),
        b"date,watched,reachable,tools,drift_changes,note\n2030-01-02,2,2,2,2,hi\n"
    );
}

#[test]
fn whatever_survives_damage_is_written_readably() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let mut bytes = PLAIN.as_bytes().to_vec();
        let at = rng.usize(..bytes.len());
        bytes[at] = *rng.choice(b",;\"\n\r/ .09\0\xff").unwrap();
        if let Ok(table) = CountsTable::parse(&bytes, &[]) {
            assert_eq!(
                CountsTable::parse(&table.render(), &[]).unwrap().rows.len(),
                table.rows.len()
            );
        }
    }
}
