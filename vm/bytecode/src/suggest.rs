//! "Did you mean" for a name that is not known.

/// Longer words are not typing slips, and comparing them would be slow.
const LONGEST: usize = 100;

/// The closest candidate, ignoring letter case, if any is at all alike.
pub fn nearest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let word = Some(word).filter(|word| word.len() <= LONGEST)?.to_lowercase();
    let candidates = candidates.into_iter().filter(|candidate| candidate.len() <= LONGEST);
    let scored = candidates.map(|candidate| {
        let lowered = candidate.to_lowercase();
        let likeness =
            strsim::normalized_damerau_levenshtein(&word, &lowered) + strsim::jaro_winkler(&word, &lowered);
        (likeness, std::cmp::Reverse(candidate))
    });
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    best.filter(|&(likeness, _)| likeness >= 0.9).map(|(_, candidate)| candidate.0)
}

/// `; did you mean `x`?`, or nothing.
pub fn hint<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> String {
    nearest(word, candidates).map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}
