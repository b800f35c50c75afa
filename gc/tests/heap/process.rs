//! What the system sees: resident memory, and limits on it. Each test runs in a process of its own.

use crate::common::*;
use gc::{Bytes, Config, Heap, HeapError};

/// A size from `/proc/self/status`, in bytes.
fn status(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_matches(|character: char| !character.is_ascii_digit()).parse::<usize>().unwrap() << 10
}

/// Allows only `extra` more address space, as `ulimit -v` does.
fn limit_address_space(extra: usize) {
    // SAFETY: the pointer is to a live `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit(status("VmSize") + extra)) }, 0);
}

/// Allows only `extra` more writable memory, as `ulimit -d` does.
fn limit_commits(extra: usize) {
    // SAFETY: the pointer is to a live `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit(status("VmData") + extra)) }, 0);
}

fn limit(bytes: usize) -> libc::rlimit {
    libc::rlimit { rlim_cur: bytes as libc::rlim_t, rlim_max: bytes as libc::rlim_t }
}

fn parallel_heap(config: Config) -> Heap {
    with_workers(config, 4).build_with_shapes(shapes()).unwrap()
}

fn thread_count() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

/// Collects a list of 8 MB, which is work enough to call every helper.
fn collect_a_long_list(heap: &Heap) {
    let mut context = heap.enter();
    let list = context.allocate(PAIR).unwrap().root();
    (0..MB / 2).for_each(|_| prepend(&mut context, &list, 0).unwrap());
    context.collect();
    assert_eq!(list_length(&context, &list, 0), MB / 2 + 1);
}

#[test]
fn helpers_start_only_when_there_is_work_for_them() {
    alone(|| {
        let before = thread_count();
        let heap = parallel_heap(sized(64, None));
        churn(&mut heap.enter(), 32 * MB);
        heap.enter().collect();
        assert_eq!(thread_count(), before);
        collect_a_long_list(&heap);
        assert_eq!(thread_count(), before + 3);
    });
}

#[test]
fn a_collection_does_without_helpers_that_cannot_be_started() {
    alone(|| {
        let before = thread_count();
        let heap = parallel_heap(sized(64, None));
        limit_address_space(MB / 2);
        collect_a_long_list(&heap);
        assert_eq!(thread_count(), before);
    });
}

#[test]
fn a_new_heap_costs_only_the_pages_that_are_used() {
    alone(|| {
        let before = status("RssAnon");
        let heap = heap(Config::default());
        churn(&mut heap.enter(), 16 << 10);
        assert!(status("RssAnon") - before < 256 << 10);
        assert!(heap.usage().committed() < Bytes::megabytes(5));
    });
}

#[test]
fn a_dropped_gigabyte_goes_back_to_the_system() {
    alone(|| {
        let heap = heap(sized(2048, None));
        let mut context = heap.enter();
        let (idle_committed, idle_resident) = (heap.usage().committed().get(), status("VmRSS"));
        let list = context.allocate(PAIR).unwrap().root();
        for _ in 0..MB {
            prepend(&mut context, &list, 0).unwrap();
            let payload = context.allocate_array(BYTES, 1000).unwrap();
            payload.context().get(&list).set_reference(1, Some(payload));
        }
        assert!(status("VmRSS") > 1024 * MB);

        context.pop(list);
        context.collect();
        assert!(heap.usage().committed().get() <= idle_committed + MB);
        assert!(status("VmRSS") < idle_resident + 4 * MB);
    });
}

/// The tables take 1/32 + 1/64 + 1/128 of the heap, so more than this would be a work list.
fn assert_peak_is_the_heap_and_its_tables(heap: &Heap, idle_resident: usize) {
    let committed = heap.usage().committed().get();
    assert!(status("VmHWM") - idle_resident < committed + committed / 16, "{}", heap.usage());
}

#[test]
fn a_list_of_ten_million_nodes_needs_no_recursion_or_work_list() {
    const NODES: usize = 10_000_000;
    alone(|| {
        let idle_resident = status("VmRSS");
        let heap = parallel_heap(sized(512, Some(16 * 1024)));
        let mut context = heap.enter();
        let list = context.allocate(PAIR).unwrap().root();
        for _ in 1..NODES {
            prepend(&mut context, &list, 0).unwrap();
        }
        context.collect();
        assert_eq!(list_length(&context, &list, 0), NODES);
        assert_peak_is_the_heap_and_its_tables(&heap, idle_resident);
    });
}

#[test]
fn an_array_of_a_hundred_million_elements_needs_no_work_list() {
    const LENGTH: usize = 100_000_000;
    const STEP: usize = 5;
    alone(|| {
        let idle_resident = status("VmRSS");
        let heap = parallel_heap(sized(1024, Some(16 * 1024)));
        let mut context = heap.enter();
        let array = context.allocate_array(REFERENCES, LENGTH as u32).unwrap().root();
        for index in (0..LENGTH).step_by(STEP) {
            let element = context.allocate(PAIR).unwrap();
            element.context().get(&array).set_reference(index, Some(element));
        }
        context.collect();
        assert_eq!(heap.usage().used(), Bytes(16 + 4 * LENGTH + 16 * LENGTH / STEP));
        assert_peak_is_the_heap_and_its_tables(&heap, idle_resident);
    });
}

#[test]
fn millions_of_weak_fields_need_no_work_list() {
    alone(|| {
        let idle_resident = status("VmRSS");
        let heap = parallel_heap(sized(512, Some(16 * 1024)));
        let mut context = heap.enter();
        let list = context.allocate(WEAK).unwrap().root();
        for _ in 0..4 * MB {
            let holder = context.allocate(WEAK).unwrap();
            let next = Some(holder.context().get(&list));
            holder.set_reference(0, next);
            holder.set_weak(next);
            holder.context().set(&list, holder);
        }
        context.collect();
        assert_peak_is_the_heap_and_its_tables(&heap, idle_resident);
    });
}

#[test]
fn a_refused_reservation_is_an_error_and_the_default_size_avoids_it() {
    alone(|| {
        limit_address_space(1024 * MB);
        let refusal = Heap::with_shapes(sized(4096, None), shapes()).err().unwrap();
        assert_eq!(refusal.to_string(), "Could not reserve enough space for 4194304KB object heap");
        churn(&mut heap(Config::default()).enter(), 8 * MB);
    });
}

#[test]
fn a_refused_initial_commit_is_an_error() {
    alone(|| {
        limit_commits(64 * MB);
        let config = Config { initial_size: Some(Bytes::megabytes(256)), ..sized(512, None) };
        assert!(matches!(Heap::with_shapes(config, shapes()), Err(HeapError::Commit { .. })));
    });
}

#[test]
fn a_refused_commit_is_out_of_memory_and_loses_nothing() {
    alone(|| {
        limit_commits(64 * MB);
        for young in [None, Some(1024), Some(40 * 1024)] {
            let heap = parallel_heap(sized(1024, young));
            let mut context = heap.enter();
            assert!(context.allocate_array(BYTES, 100 * MB as u32).is_err());
            let (list, mut length) = (context.allocate(PAIR).unwrap().root(), 1);
            while prepend(&mut context, &list, 0).is_ok() {
                length += 1;
            }
            assert_eq!(list_length(&context, &list, 0), length);
            assert!(length * 16 > 40 * MB, "{}", heap.usage());

            context.pop(list);
            churn(&mut context, 128 * MB);
        }
    });
}
