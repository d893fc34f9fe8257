//! Vectors held as bytes compare as the full ones do.

use super::{super::Vectors, cosine};

fn vector(seed: usize, width: usize) -> Vec<f32> {
    (1..=width).map(|at| ((at * at * (seed + 1)) as f32).sin()).collect()
}

#[test]
fn similarities_are_cosines_at_any_width() {
    for width in [1, 3, 64, 100, 384, 4096] {
        let rows: Vec<_> = (0..8).map(|seed| vector(seed, width)).chain([vec![1.0; width]]).collect();
        let (mut vectors, mut out) = (Vectors::default(), Vec::new());
        rows.iter().enumerate().for_each(|(at, row)| assert!(vectors.set(at, &Vectors::pack(row))));
        for query in &rows {
            vectors.similarities(query, &mut out);
            assert_eq!(out.len(), rows.len());
            rows.iter().zip(&out).for_each(|(row, found)| assert!((cosine(row, query) - found).abs() < 0.005));
        }
    }
}

#[test]
fn what_is_unset_or_of_another_width_is_not_compared() {
    let (mut vectors, mut out) = (Vectors::default(), vec![1.0]);
    vectors.similarities(&[], &mut out);
    assert!(out.is_empty() && !vectors.set(0, &[]) && !vectors.set(0, &Vectors::pack(&[])));
    assert!(vectors.set(2, &Vectors::pack(&[0.0, 1.0])) && vectors.set(0, &Vectors::pack(&[0.0, 0.0])));
    assert!(!vectors.set(5, &Vectors::pack(&[1.0])));
    vectors.similarities(&[0.0, 1.0], &mut out);
    assert!(matches!(out[..], [0.0, unset, same] if unset.is_nan() && same > 0.999));
    vectors.similarities(&[1.0], &mut out);
    assert!(out.len() == 3 && out.iter().all(|value| value.is_nan()));
}
