//! Reports, each made from the stream of events alone.
