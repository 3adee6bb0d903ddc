//! The programs that `import` writes say what the files hold, and run.

use super::repository;
use crate::sandbox::Sandbox;

/// The statements of the program for these files, which is left in `p.wh`.
#[track_caller]
fn imported(sandbox: &Sandbox, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    let mut call = vec!["import", "--force", "--out", "p.wh"];
    call.extend(files.iter().map(|(name, _)| name));
    sandbox.call(&call, "").success();
    sandbox.whilom("run p.wh").success();
    sandbox.whilom("fmt --check p.wh").success();
    let program = sandbox.text_of("p.wh");
    program.lines().filter(|line| !line.is_empty() && !line.starts_with("//")).collect::<Vec<_>>().join("\n")
}

#[test]
fn lifetimes_events_and_references_are_found() {
    let sandbox = Sandbox::new();
    let people = "Person ID,Full Name,birthDate,Birth Year,Died,zip\n\
                  1,Ada,1815-12-10,,1852-11-27,01234\n2,Bo,,1820,,99999\n3,Cy,,,,10000\n";
    let jobs = "person_id,pay,from,to\n1,1.5,1840-01-01,1841-06-01\n1,NA,1845-01-01,\n";
    let letters = "sender,recipient,words,paid,date\n1,2,2,yes,1850-03-04\n1,2,2,yes,1850-03-04\n2,1,1,no,1850-03-09\n";
    assert_eq!(
        imported(&sandbox, &[("town-people.csv", people), ("town-jobs.csv", jobs), ("town-letters.csv", letters)]),
        r#"calendar tick = 1 day, start = "1815-01-01";
existent Person(id: int, full_name: text, zip: text);
load Person(id: "Person ID") from "town-people.csv" during (birthDate ?? year("Birth Year"), Died) lenient;
relation Job(person_id: Person, pay: float?);
load Job from "town-jobs.csv" during (from, to);
event Letter(sender: Person, recipient: Person, words: int, paid: bool, row: int);
load Letter(row: #row) from "town-letters.csv" at date;"#
    );
    let query = "run p.wh -q 'n = count { Letter(_a) at _, _a.full_name == \"Ada\" }'";
    assert_eq!(sandbox.csv(query), "n\n2\n");
}

#[test]
fn a_log_becomes_a_type_for_each_kind() {
    let log = r#"{"step": 1, "kind": "birth", "child": {"id": 1, "name": "Ada"}}
{"step": 5, "kind": "got-married", "couple": [1, 2]}
{"step": 7, "kind": "BIRTH", "child": {"id": 2}}"#;
    assert_eq!(
        imported(&Sandbox::new(), &[("log.jsonl", log)]),
        r#"event Birth(child_id: int, child_name: text?);
load Birth(child_id: child.id, child_name: child.name) from "log.jsonl" at step when kind == "birth";
event GotMarried(couple_0: int, couple_1: int);
load GotMarried(couple_0: couple[0], couple_1: couple[1]) from "log.jsonl" at step when kind == "got-married";"#
    );
}

#[test]
fn a_table_needs_no_header_and_few_texts_make_an_enum() {
    let rows: String =
        (0..30).map(|n| format!("{n} {} {}\n", ["very_good", "bad"][n % 2], 1_300_000_000 + n)).collect();
    assert_eq!(
        imported(&Sandbox::new(), &[("ratings.txt", &format!("# a comment\n{rows}"))]),
        r#"calendar tick = 1 second, start = "2011-03-13";
enum C2 { Bad, VeryGood }
event Rating(c1: int, c2: C2);
load Rating(c1: #1, c2: #2) from "ratings.txt" at unix(#3);"#
    );
}

#[test]
fn a_guess_is_written_down_and_warned_of() {
    let sandbox = Sandbox::new();
    let program =
        imported(&sandbox, &[("h.csv", "Harvest;;\n\nFarm;Tonnes;Day\nNord;1.250;01/02/2000\nSüd;980,5;03/02/2000\n")]);
    assert!(
        program.ends_with("event H(farm: text, tonnes: float);\nload H from \"h.csv\" at Day day_first;"),
        "{program}"
    );
    sandbox.whilom("import h.csv").fails(0, &["warning", "\"01/02/2000\" is ambiguous", "`month_first`"]);
    assert_eq!(sandbox.csv("run p.wh -q 'H(f, t) at _'"), "f,t\nNord,1250.0\nSüd,980.5\n");
}

#[test]
fn any_names_make_a_program_that_runs() {
    let wide = (0..70).map(|n| format!("x{n}")).collect::<Vec<_>>().join(",") + "\n" + &["1"; 70].join(",");
    let files = [
        ("2024 {odd}.csv", "when,When,2nd,\"a \"\"b\"\" {c}\",,名前,%,a.b,No. of x,start\n1,2,3,4,5,6,7,8,9,x\n"),
        ("人.csv", "id,id\n1,2\n"),
        ("wide.csv", &wide),
        ("bare.csv", "a,b\n"),
        ("ragged.csv", "a,b\n1,2\n1,2\n3,4,5\n"),
        ("lists.jsonl", "[1, \"a\"]\n[2, \"b\"]\n"),
        ("mixed.jsonl", "{\"a\": 1, \"b\": {\"c\": []}, \"d\": 1}\n{\"a\": \"x\", \"b\": 2}\nnot json\n"),
    ];
    imported(&Sandbox::new(), &files);
}

#[test]
fn every_sample_file_makes_a_program_that_runs() {
    let sandbox = Sandbox::new();
    for entry in repository("tests/cases/data").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension != "wh") {
            sandbox.write("p.wh", sandbox.call(&["import", path.to_str().unwrap()], "").success());
            sandbox.whilom("run p.wh").success();
        }
    }
}

#[test]
fn the_program_finds_its_files_from_where_it_is_put_and_replaces_nothing() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("export family.whdb --format parquet --out data").success();
    sandbox.whilom("import data/Person.parquet data/Gift.parquet --out programs/p.wh").success();
    assert!(sandbox.text_of("programs/p.wh").contains("from \"../data/Person.parquet\" during (start_date, end_date)"));
    assert_eq!(sandbox.csv("run programs/p.wh -q 'Gift(_p) at t, name = _p.name'"), "t,name\n3,Ada\n");
    sandbox.whilom("import data/Gift.parquet --out programs/p.wh").fails(1, &["exists", "--force"]);
    sandbox.whilom("import data/Gift.parquet --out data/Gift.parquet --force").fails(2, &["one of the data files"]);
    sandbox.whilom("import nowhere.csv").fails(1, &["nowhere.csv", "no such file"]);
    sandbox.write("empty.csv", "");
    sandbox.whilom("import empty.csv").fails(1, &["empty.csv", "no columns"]);
    sandbox.write("russian.csv", b"name,n\n\xc8\xe2\xe0\xed\xee\xe2,1\n");
    sandbox.whilom("import russian.csv").fails(1, &["--encoding"]);
    assert!(
        sandbox.whilom("import russian.csv --encoding windows-1251").success().contains("encoding \"windows-1251\";")
    );
}

#[test]
fn what_was_nearly_a_number_or_a_time_is_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.write("f.csv", "n,date\n1,45001\n2,45002\n3,45003\n#REF!,45004\n");
    sandbox.whilom("import f.csv").fails(0, &["column n is taken as text only because of \"#REF!\"", "if date is"]);
    let program =
        imported(&sandbox, &[("terms.json", r#"[{"WHO": "a", "MPFROM": "2000-01-01", "MPTO": "2001-01-01"}]"#)]);
    assert!(program.ends_with("load Term from \"terms.json\" during (MPFROM, MPTO);"), "{program}");
    assert!(
        imported(&sandbox, &[("bare.csv", "x,1,2,\n1,1,2,\n2,3,4,\n")]).contains("Bare(c1: text, c2: int, c3: int);")
    );
}

#[test]
fn the_files_of_r_netlogo_and_tracers_are_understood() {
    let sandbox = Sandbox::new();
    let r = "\"\",\"id\",\"nick\",\"phone\"\n\"1\",1,NA,\"+441132345678\"\n\"2\",2,\"Bo\",\"+441132345679\"\n";
    assert_eq!(
        imported(&sandbox, &[("r.csv", r)]),
        "existent R(id: int, nick: text?, phone: text);\nload R from \"r.csv\" missing \"NA\";"
    );
    sandbox.whilom("import r.csv").fails(0, &["line 2, column `nick`", "`missing []`"]);

    let steps: String = (0..5).map(|step| format!("1,{step},{},7\n", 3 * step)).collect();
    let netlogo = format!("BehaviorSpace results\nx0,x1,y0,y1\n-16,16,-16,16\n[run],[step],turtles,seed\n{steps}");
    imported(&sandbox, &[("n.csv", &netlogo)]);
    assert_eq!(sandbox.csv("run p.wh -q 'N(turtles: n) at 4'"), "n\n12\n");

    let trace = r#"{"timestamp": 1700000000123456789, "n": 1}"#;
    assert!(imported(&sandbox, &[("t.jsonl", trace)]).ends_with("at unix_ns(timestamp);"));
}

#[test]
fn a_file_that_would_make_a_useless_program_is_named() {
    let sandbox = Sandbox::new();
    for (name, text, code, cause) in [
        ("r.txt", "\"id\" \"name\"\n\"1\" 10 \"Ada L\"\n\"2\" 20 \"Bo\"\n", 1, "row.names = FALSE"),
        ("columns.json", r#"{"id": {"0": 1, "1": 2}}"#, 1, "orient=\"records\""),
        ("days.csv", "id,born,died\n1,36527,36935\n", 0, "day numbers"),
    ] {
        sandbox.write(name, text);
        sandbox.whilom(&format!("import {name}")).fails(code, &[cause]);
    }
}

#[test]
fn data_and_a_world_in_each_others_place_are_named() {
    let sandbox = Sandbox::with_world();
    sandbox.write("people.csv", "id\n1\n");
    sandbox.whilom("run people.csv").fails(1, &["`whilom import people.csv`"]);
    sandbox.whilom("import family.whdb").fails(1, &["it is a saved world"]);
}

#[test]
fn a_frames_index_and_a_header_of_periods_are_kept() {
    let sandbox = Sandbox::new();
    for (text, declared) in [
        (",open\n2020-01-01,1.5\n2020-01-02,1.5\n", "event F(open: float);\nload F from \"f.csv\" at #1;"),
        ("\"\",\"mpg\"\n\"Mazda\",21\n\"Fiat\",32\n", "table F(c1: text, mpg: int);"),
        (",Gini\n0,0.5\n1,0.25\n", "table F(gini: float);"),
        ("Country,1990,1991\nFR,1.5,2\nDE,2.5,3\n", "table F(country: text, c1990: float, c1991: int);"),
        ("region,Jan 2020,Feb 2020\nN,1,2\n", "table F(region: text, jan_2020: int, feb_2020: int);"),
        ("Ada,1815,1852\nBo,1820,1901\n", "table F(c1: text, c2: int, c3: int);"),
        ("ann bob\nbob cy\ncy ann\n", "table F(c1: text, c2: text);"),
        ("app,version\na,1.1\nb,1.10\n", "table F(app: text, version: text);"),
    ] {
        let program = imported(&sandbox, &[("f.csv", text)]);
        assert!(program.contains(declared), "{text}\n{program}");
    }
}

#[test]
fn a_start_is_paired_with_its_own_end() {
    let sandbox = Sandbox::new();
    for (text, time) in [
        ("who,birth_date,hired,left\na,1970-01-01,1990-01-01,1995-01-01\n", "during (hired, left);"),
        ("flight,departure,arrival\na,2020-01-01,2020-01-02\n", "during (departure, arrival);"),
        ("guest,departure,arrival\na,2020-01-02,2020-01-01\n", "during (arrival, departure);"),
        ("id,born,died\n1,2000-01-01,\n", "during (born, died);"),
        ("ward,admittime,dischtime\na,2020-01-01,2020-01-02\n", "during (admittime, dischtime);"),
    ] {
        let program = imported(&sandbox, &[("f.csv", text)]);
        assert!(program.ends_with(time), "{text}\n{program}");
    }
    imported(&sandbox, &[("log.csv", "date,kind,n\n13/02/2020,a,1\n01/02/2020,b,2\n")]);
    assert_eq!(sandbox.csv("run p.wh -q 'B(_) at _t, day = date(_t)'"), "day\n2020-02-01\n");
}

#[test]
fn what_is_left_out_or_may_be_misread_is_warned_of() {
    let sandbox = Sandbox::new();
    let wide = (0..70).map(|n| format!("x{n}")).collect::<Vec<_>>().join(",") + "\n" + &["1"; 70].join(",");
    for (name, text, code, cause) in [
        ("f.jsonl", "{\"cast\": [1, 2, 3, 4, 5]}\n", 0, "only the first 4 items of `cast`"),
        ("f.jsonl", "{\"cast\": [1]}\n{\"cast\": 2}\n", 0, "`cast` is left out where"),
        ("f.tsv", "a\tx\np\t1,250\nq\t2,500\n", 0, "if \"1,250\" has a decimal comma"),
        ("f.csv", "year,month,n\n2020,1,5\n", 0, "month is only a field"),
        ("f.csv", &wide, 0, "no room for its last 11 columns"),
        ("f.xml", "<?xml version=\"1.0\"?>\n<a/>\n", 1, "it is XML"),
        ("f.wh", "event A();\n", 1, "it is a program"),
    ] {
        sandbox.write(name, text);
        sandbox.whilom(&format!("import {name}")).fails(code, &[cause]);
    }
}

#[test]
fn a_world_never_replaces_a_file_that_it_is_made_from() {
    let sandbox = Sandbox::new();
    let files = [
        ("p.wh", "include \"t.wh\"; load T from \"a.csv\";"),
        ("t.wh", "table T(n: int);"),
        ("a.csv", "n\n1\n"),
        ("b.csv", "n\n2\n"),
    ];
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    for flags in ["--out p.wh", "--out t.wh", "--out ./a.csv", "--out b.csv --load T=b.csv"] {
        sandbox.whilom(&format!("run p.wh --force {flags}")).fails(1, &["from which it is made"]);
    }
    assert!(files.iter().all(|(name, text)| sandbox.text_of(name) == *text));
    assert_eq!(sandbox.csv("sweep p.wh --load T=b.csv -q T(n)"), "seed,n\n0,2\n");
}

#[test]
fn a_loaded_pair_that_exclusivity_drops_is_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("p.wh", "relation Wed(a: int, b: int) exclusive; load Wed from \"f.csv\" during (s, e);");
    sandbox.write("f.csv", "a,b,s,e\n1,2,1,4\n1,3,3,50\n");
    sandbox
        .whilom("run p.wh")
        .fails(0, &["`Wed`: 1 row was dropped because one side was in another pair; the first is Wed(1, 3) at tick 3"]);
}

#[test]
fn a_day_that_stands_for_no_date_leaves_an_interval_open() {
    let sandbox = Sandbox::new();
    for never in ["9999-12-31", "12/31/9999", "4712-12-31", "9999-12-31 23:59:59", "0001-01-01T00:00:00Z"] {
        let text = format!("id,hire_date,end_date\n1,2015-01-05,2016-01-01\n2,2015-02-05,{never}\n");
        assert!(imported(&sandbox, &[("staff.csv", &text)]).ends_with(&format!("missing \"{never}\";")), "{never}");
        sandbox.whilom("import staff.csv").fails(0, &["is taken as no date"]);
        assert_eq!(sandbox.csv("run p.wh -q 'Staff(s), _t = now, day = date(_t)'"), "s,day\n2,2016-01-01\n");
    }
}

#[test]
fn what_only_looks_like_a_number_is_text_or_is_doubted() {
    let sandbox = Sandbox::new();
    for (text, doubt) in [
        ("to,n\n\"101,102\",1\n103,2\n\"101,103,104\",3\n", "\"101,103,104\" may be a list"),
        ("build,n\n1.1,1\n1.10,2\n", "\"1.1\" and \"1.10\" become the same"),
        ("killer,n\n76561198000000001.0,1\n", "may be rounded"),
        ("birth,n\n1850,1\nABT 1860,2\n", "no column was taken for the time"),
    ] {
        sandbox.write("f.csv", text);
        sandbox.whilom("import f.csv").fails(0, &[doubt]);
    }
    let plain = "sales,price\n\"1,250,000\",1\n250,1.0\n\"12,250\",2.5\n";
    sandbox.write("f.csv", plain);
    assert_eq!(sandbox.whilom("import f.csv").stderr, "");
    let hosts = [("hits.csv", "client,seconds\n192.168.100.200,0.25\n")];
    assert!(imported(&sandbox, &hosts).contains("client: text"));
}

#[test]
fn a_message_about_loaded_rows_shows_one() {
    let sandbox = Sandbox::new();
    let program = "existent P(id: int); relation Stay(p: P, ward: text); P(1); load Stay from \"f.csv\" during (s, e);";
    sandbox.write("p.wh", program);
    sandbox.write("f.csv", "p,ward,s,e\n1,a,1,4\n7,b,2,5\n8,c,3,5\n");
    let dropped = "2 rows were dropped for a missing participant; the first is Stay(7, \"b\") at tick 2";
    sandbox.whilom("run p.wh --out w.whdb").fails(0, &[dropped]);
    sandbox.whilom("run w.whdb --load Stay=f.csv").fails(1, &["f.csv: the row Stay(1, \"a\") is at tick 1"]);
    sandbox.write("p.wh", "existent P(id: int); load P from \"f.csv\" during (s, e);");
    sandbox.write("f.csv", "id,s,e\n1,1,2\n1,5,\n");
    sandbox.whilom("run p.wh").fails(1, &["P(1) cannot start", "the data has this id again"]);
}
