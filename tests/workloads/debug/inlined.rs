mod store {
    extern "C" {
        fn write(fd: i32, bytes: *const u8, size: usize) -> isize;
    }

    pub struct Log;

    impl Log {
        #[inline(always)]
        pub fn put(&self) -> isize {
            unsafe { write(1, b"".as_ptr(), 0) + 1 } // put
        }
    }
}

fn main() {
    assert!(store::Log.put() == 1); // once
}
