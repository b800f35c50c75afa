//! dmtracedump's four reports, column for column.

use std::cmp::Reverse;
use std::io::{self, Write};

use crate::grouping::Grouping;
use crate::profile::{Link, Profile, Row, Times, percent};
use crate::replay::Replay;

pub fn write(out: &mut dyn Write, replay: &Replay) -> io::Result<()> {
    // Methods that never ran have a rank too, and are listed under their class.
    let [methods, classes, names] = Grouping::ALL.map(|grouping| {
        Profile::listing(replay, &replay.threads, grouping, replay.key.methods().map(|(index, _)| index))
    });
    exclusive(out, &methods)?;
    inclusive(out, &methods)?;

    begin(out, "\nExclusive elapsed time for each class, summed over all the methods\nin the class.")?;
    writeln!(out, "   Cycles %/total Cumul.%  Calls+Recur  Class")?;
    groups(out, &classes, &methods)?;

    begin(
        out,
        "\nExclusive elapsed time for each method, summed over all the classes\n\
         that contain a method with the same name.",
    )?;
    writeln!(out, "   Cycles %/total Cumul.%  Calls+Recur  Method")?;
    groups(out, &names, &methods)
}

fn begin(out: &mut dyn Write, title: &str) -> io::Result<()> {
    writeln!(out, "\n{}\n{title}\n", "=".repeat(70))
}

fn calls(times: Times) -> String {
    format!("{:6}+{:<6}", times.calls, times.recursive_calls)
}

fn exclusive(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let total = profile.total;
    let title = "Exclusive elapsed times for each method, not including time spent in\n\
                 children, sorted by exclusive time.";
    begin(out, &format!("Total cycles: {total}\n\n{title}"))?;
    writeln!(out, "    Usecs  self %  sum %  Method")?;
    let mut sum = 0;
    for rank in profile.sorted(0..profile.rows.len(), |times| times.exclusive) {
        let Row { label, times: Times { exclusive: time @ 1.., .. }, .. } = &profile.rows[rank] else {
            break;
        };
        sum += time;
        writeln!(
            out,
            "{time:9}  {:6.2} {:6.2}  [{rank}] {label}",
            percent(*time, total),
            percent(sum, total)
        )?;
    }
    Ok(())
}

fn inclusive(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    begin(
        out,
        "\nInclusive elapsed times for each method and its parents and children,\nsorted by inclusive time.",
    )?;
    writeln!(out, "index  %/total %/self  index     calls         usecs name")?;
    let timed_rows = profile.rows.iter().take_while(|row| row.times.inclusive > 0);
    for (rank, (row, links)) in timed_rows.zip(profile.links()).enumerate() {
        let Row { label, times, outermost_exclusive, .. } = row;
        writeln!(out, "{}", "-".repeat(52))?;
        edges(out, profile, row, &links.callers, |_| row)?;
        let (index, share) = (format!("[{rank}]"), percent(times.inclusive, profile.total));
        writeln!(out, "{index:6} {share:5.1}%{:16}{} {:9} {label}", "", calls(*times), times.inclusive)?;
        let own_share = percent(*outermost_exclusive, times.inclusive);
        writeln!(out, "{own_share:20.1}%   excl {outermost_exclusive:23}")?;
        edges(out, profile, row, &links.callees, |link| &profile.rows[link.rank])?;
    }
    Ok(())
}

fn edges<'a>(
    out: &mut dyn Write,
    profile: &Profile,
    row: &Row,
    links: &[Link],
    callee: impl Fn(&Link) -> &'a Row<'a>,
) -> io::Result<()> {
    let first_recursive = links.iter().position(|link| link.recursive);
    for (place, link) in links.iter().enumerate() {
        if Some(place) == first_recursive {
            writeln!(out, "{:15}{}", "", "+".repeat(25))?;
        }
        match link.recursive {
            true => write!(out, "{:21}", "")?,
            false => write!(out, "{:20.1}%", percent(link.tally.time, row.times.inclusive))?,
        }
        let all_calls = callee(link).times.calls + callee(link).times.recursive_calls;
        let (index, label) = (format!("[{}]", link.rank), &profile.rows[link.rank].label);
        writeln!(out, " {index:>6} {:6}/{all_calls:<6} {:9} {label}", link.tally.calls, link.tally.time)?;
    }
    Ok(())
}

fn groups(out: &mut dyn Write, groups: &Profile, methods: &Profile) -> io::Result<()> {
    let timed = groups.rows.iter().filter(|row| row.times.exclusive > 0 && !row.leader.name.is_empty());
    let mut rows: Vec<_> = timed.map(|row| (row, methods.members_of(row))).collect();
    rows.sort_by_key(|(row, members)| {
        let members = members.iter().map(|&rank| &methods.rows[rank]);
        let first = members.min_by_key(|member| (&member.leader.class, &member.leader.signature));
        (Reverse(row.times.exclusive), first.map(|first| (&first.leader.class, first.members.first())))
    });
    let mut sum = 0;
    for (group, members) in rows {
        let time = group.times.exclusive;
        sum += time;
        let [share, running] = [time, sum].map(|time| percent(time, groups.total));
        writeln!(out, "{}", "-".repeat(45))?;
        writeln!(out, "{time:9} {share:7.1} {running:7.1} {} {}", calls(group.times), group.label)?;
        let mut group_sum = 0;
        for rank in members {
            let Row { label, leader, times, .. } = &methods.rows[rank];
            group_sum += times.exclusive;
            let [share, running] = [times.exclusive, group_sum].map(|part| percent(part, time));
            write!(out, "{:9} {:9} {share:7.1} {running:7.1} ", times.exclusive, times.inclusive)?;
            match groups.grouping {
                Grouping::Class => {
                    writeln!(out, "{} [{rank}] {} {}", calls(*times), leader.name, leader.signature)?
                }
                _ => writeln!(out, "{} [{rank}] {label}", calls(*times))?,
            }
        }
    }
    Ok(())
}
