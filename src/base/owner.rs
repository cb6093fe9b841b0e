//! Keeping a folder or a named pipe to its owner on Windows, which has access lists where Unix has
//! modes.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Security::{
    ACL, ACL_REVISION, AddAccessAllowedAceEx, CONTAINER_INHERIT_ACE, DACL_SECURITY_INFORMATION,
    GetTokenInformation, InitializeAcl, InitializeSecurityDescriptor, OBJECT_INHERIT_ACE,
    SE_DACL_PROTECTED, SECURITY_DESCRIPTOR, SetKernelObjectSecurity, SetSecurityDescriptorControl,
    SetSecurityDescriptorDacl, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ALL_ACCESS, FILE_FLAG_BACKUP_SEMANTICS, READ_CONTROL, WRITE_DAC,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Shuts everybody else out of a folder, and of all that is made in it from now on.
pub(crate) fn restrict_folder(path: &Path) -> io::Result<()> {
    let mut options = File::options();
    options
        .access_mode(READ_CONTROL | WRITE_DAC)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    restrict(&options.open(path)?)
}

/// Shuts everybody else out of what was opened with `WRITE_DAC`.
pub(crate) fn restrict(object: &File) -> io::Result<()> {
    let done = |result: i32| {
        if result == 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(())
        }
    };
    // Aligned room for a user's id, which has at most 68 bytes, and for a list that holds one.
    let mut user = [0_u64; 32];
    let mut list = [0_u64; 32];
    let room = size_of_val(&user) as u32;
    let mut used = 0;
    let mut token = ptr::null_mut();
    let mut descriptor = SECURITY_DESCRIPTOR::default();
    // SAFETY: each buffer has the size given, is filled in before it is read, and outlives the
    // pointers into it.
    unsafe {
        done(OpenProcessToken(
            GetCurrentProcess(),
            TOKEN_QUERY,
            &raw mut token,
        ))?;
        let token = OwnedHandle::from_raw_handle(token);
        done(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            user.as_mut_ptr().cast(),
            room,
            &raw mut used,
        ))?;
        let id = (*user.as_ptr().cast::<TOKEN_USER>()).User.Sid;
        let list = list.as_mut_ptr().cast::<ACL>();
        done(InitializeAcl(list, room, ACL_REVISION))?;
        done(AddAccessAllowedAceEx(
            list,
            ACL_REVISION,
            OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE,
            FILE_ALL_ACCESS,
            id,
        ))?;
        let descriptor = (&raw mut descriptor).cast();
        done(InitializeSecurityDescriptor(descriptor, 1))?;
        done(SetSecurityDescriptorDacl(descriptor, 1, list, 0))?;
        done(SetSecurityDescriptorControl(
            descriptor,
            SE_DACL_PROTECTED,
            SE_DACL_PROTECTED,
        ))?;
        done(SetKernelObjectSecurity(
            object.as_raw_handle(),
            DACL_SECURITY_INFORMATION,
            descriptor,
        ))
    }
}
