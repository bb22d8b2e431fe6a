//! Asks the driver where a program can read handles from: the members of its blocks, and its vertex inputs.

use std::ops::Range;

use glreel_gl_api::{Cmd, dispatch::GL, enums::*, resources::property};

/// A count of elements, which is 0 for as many as fit, and the bytes from one to the next.
type Array = (u64, u64);

pub struct Member {
    offset: u64,
    /// How many handles fit in one element.
    handles: u64,
    array: Array,
    /// The array that the block's own member is, where this member lies within that one.
    outer: Array,
}

pub struct Block {
    pub interface: u32,
    pub index: u32,
    pub members: Vec<Member>,
}

#[derive(Default)]
pub struct Layout {
    pub blocks: Vec<Block>,
    /// The location of each vertex input, and how many handles fit in that input.
    pub inputs: Vec<(u32, u64)>,
}

/// How many handles fit in a value of a GLSL type. The types that are not listed are samplers and images.
fn handles_in(glsl_type: u32) -> u64 {
    match glsl_type {
        GL_UNSIGNED_INT_VEC2 | GL_UNSIGNED_INT_VEC3 | GL_INT64_ARB | GL_UNSIGNED_INT64_ARB => 1,
        GL_UNSIGNED_INT_VEC4 | GL_INT64_VEC2_ARB | GL_UNSIGNED_INT64_VEC2_ARB => 2,
        GL_INT64_VEC3_ARB | GL_UNSIGNED_INT64_VEC3_ARB => 3,
        GL_INT64_VEC4_ARB | GL_UNSIGNED_INT64_VEC4_ARB => 4,
        GL_INT
        | GL_UNSIGNED_INT
        | GL_FLOAT
        | GL_DOUBLE
        | GL_FLOAT_VEC2..=GL_FLOAT_MAT4
        | GL_FLOAT_MAT2x3..=GL_FLOAT_MAT4x3
        | GL_DOUBLE_MAT2..=GL_DOUBLE_MAT4x3
        | GL_INT8_NV..=GL_DOUBLE_VEC4 => 0,
        _ => 1,
    }
}

impl Member {
    /// The vertices of an array, from the start of the first.
    pub fn of_vertices(handles: u64, stride: u64) -> Self {
        Self { offset: 0, handles, array: (0, stride), outer: (1, 0) }
    }

    fn query(program: u32, interface: u32, index: u32) -> Option<Self> {
        let get = |pname| property(program, interface, index, pname).max(0) as u64;
        let handles = Some(handles_in(get(GL_TYPE) as u32)).filter(|&handles| handles > 0)?;
        let mut array = (get(GL_ARRAY_SIZE), get(GL_ARRAY_STRIDE));
        let mut outer = match interface {
            GL_BUFFER_VARIABLE => (get(GL_TOP_LEVEL_ARRAY_SIZE), get(GL_TOP_LEVEL_ARRAY_STRIDE)),
            _ => (1, 0),
        };
        // Some drivers describe an array of a basic type at both levels.
        if outer.1 == array.1 {
            (array.0, outer) = (if array.0 == 1 { outer.0 } else { array.0 }, (1, 0));
        }
        Some(Self { offset: get(GL_OFFSET), handles, array, outer })
    }

    /// Where the member's handles lie in a range of a buffer that begins with the member's block.
    pub fn offsets(&self, range: Range<u64>) -> impl Iterator<Item = u64> {
        let each = move |start: u64, (count, stride): Array| {
            let count = if stride == 0 { 1 } else { Some(count).filter(|&count| count > 0).unwrap_or(u64::MAX) };
            (0..count).map(move |index| start + index * stride).take_while(move |offset| offset + 8 <= range.end)
        };
        let elements = each(range.start + self.offset, self.outer).flat_map(move |start| each(start, self.array));
        elements.flat_map(move |start| each(start, (self.handles, 8)))
    }
}

fn members(program: u32, blocks: u32, index: u32, variables: u32) -> Vec<Member> {
    let mut active = vec![0; property(program, blocks, index, GL_NUM_ACTIVE_VARIABLES).max(0) as usize];
    let (len, room) = (active.len() as i32, active.as_mut_ptr());
    // SAFETY: one property is asked for, and the size is the array's.
    unsafe {
        GL.glGetProgramResourceiv(program, blocks, index, 1, &GL_ACTIVE_VARIABLES, len, std::ptr::null_mut(), room)
    };
    active.into_iter().filter_map(|variable| Member::query(program, variables, variable as u32)).collect()
}

impl Layout {
    /// This needs GL 4.3 or GLES 3.1.
    pub fn query(program: u32) -> Self {
        let all =
            |interface| 0..GL.get::<u32>(Cmd::glGetProgramInterfaceiv, &[program, interface, GL_ACTIVE_RESOURCES]);
        let mut layout = Self::default();
        for (interface, variables) in [(GL_UNIFORM_BLOCK, GL_UNIFORM), (GL_SHADER_STORAGE_BLOCK, GL_BUFFER_VARIABLE)] {
            let block = |index| Block { interface, index, members: members(program, interface, index, variables) };
            layout.blocks.extend(all(interface).map(block).filter(|block| !block.members.is_empty()));
        }
        for index in all(GL_PROGRAM_INPUT) {
            let [glsl_type, first, count, is_of_vertices] =
                [GL_TYPE, GL_LOCATION, GL_ARRAY_SIZE, GL_REFERENCED_BY_VERTEX_SHADER]
                    .map(|pname| property(program, GL_PROGRAM_INPUT, index, pname));
            let handles = handles_in(glsl_type as u32);
            if handles > 0 && first >= 0 && is_of_vertices != 0 {
                layout.inputs.extend((first..first + count.max(1)).map(|location| (location as u32, handles)));
            }
        }
        layout
    }
}
