(** The merged model of a repair: it meets Assumption 1.1, and gives the finite values up to the offsets. *)

From ExactSSP Require Import Rules Enclosure Values Doomed Loops.

(** Both models come with a policy, its rank, and their optimal values. *)
Definition check_merged m left_out mu rank v merged assumption merged_mu merged_rank w image offset :=
  check_doomed m false mu left_out rank v v ++ check_values merged (by_rank merged_rank) false merged_mu w ++
  [rule "merged-assumption" (proves_assumption merged assumption);
   rule "merged-values" (every_state m (fun i =>
     left_out i || (image i <? size merged)%nat && Qeq_bool (v i) (add (w (image i)) (offset i))))].

Theorem merged_sound m left_out mu rank v merged assumption merged_mu merged_rank w image offset :
  accepted (check_merged m left_out mu rank v merged assumption merged_mu merged_rank w image offset) ->
  has_merged m left_out merged image offset.
Proof.
  unfold accepted, check_merged. rewrite 2 forallb_app.
  intros [[_ Hv]%doomed_sound [[_ Hw]%values_sound H]%andb_true_iff]%andb_true_iff. revert H. each_rule.
  intros (Hholds%proves_assumption_holds & Hsums & _). split; [easy|]. intros i Hi L.
  specialize (Hv i Hi). apply (every_state_holds _ _ i) in Hsums; [|easy]. cbv beta in *. rewrite L in Hv, Hsums.
  apply andb_true_iff in Hsums as [Himage%Nat.ltb_lt E%Qeq_bool_iff]. rewrite add_is_sum in E.
  exists (v i), (w (image i)). split; [split; eauto|]. split; [split; eauto | easy].
Qed.
